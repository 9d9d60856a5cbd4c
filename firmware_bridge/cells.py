"""One line of delimited text to cells, and one cell to a number."""

import csv
import math
import re
import unicodedata

# Semicolons and tabs come first because lines that use them may hold decimal commas. A space is any run of blanks.
SEPARATORS = (";", "\t", ",", "|", " ")
MAX_LINE = 65_536

_NOT_MEASURED = re.compile(r"|-|#?n/?a|null|ovf|#[a-z/0]+[!?]")  # Arduino's overflow, a spreadsheet's errors
_BEGINS_AS_NUMBER = re.compile(r"(?!\d+[./-]\d+[./-]\d+$)[(+-]?\d")  # but not as a date
_WORDS = {"true": 1.0, "false": 0.0}
_TIME_OF_DAY = re.compile(r"(?:[\d./-]{6,10}[t ]+)?(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?) ?(?:[ap]m|z|[+-]\d\d:?\d\d)?")
_MONITOR_STAMP = re.compile(r"^(\d\d:\d\d:\d\d\.\d{3}) -> ")


def without_stamp(line: str) -> str:
    """The Arduino serial monitor's says when the PC read the line, not when it was measured."""
    return _MONITOR_STAMP.sub("", line) if " -> " in line else line


def split_cells(line: str, separator: str) -> list[str]:
    line = without_stamp(line)
    if line.startswith("<") and line.endswith(">"):  # a sketch's start and end markers
        line = line[1:-1]
    if separator != ";":
        line = line.rstrip(";")
    if '"' in line:
        line = line.replace("\0", "\ufffd").strip(" ")
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]


def read_number(cell: str) -> float | None:
    """The cell's value: NaN if it says that nothing was measured, None if it is not a number.

    Reads decimal commas, hexadecimal, and a time of day as seconds since midnight.
    """
    try:
        value = float(cell)
    except ValueError:
        if cell == "None":  # Python's; in lower case it is more often a label
            return math.nan
        return _read_unusual(unicodedata.normalize("NFKC", cell).casefold().replace("\N{MINUS SIGN}", "-"))
    return value if math.isfinite(value) else math.nan


def is_word(cell: str) -> bool:
    """Whether a cell is text, as opposed to a number or a misshapen one such as `(1.5)` or `20 ms`."""
    return read_number(cell) is None and not _BEGINS_AS_NUMBER.match(cell)


def _read_unusual(cell: str) -> float | None:
    if _NOT_MEASURED.fullmatch(cell):
        return math.nan
    if time := _TIME_OF_DAY.fullmatch(cell):
        return 3600 * int(time[1]) + 60 * int(time[2]) + float(time[3].replace(",", "."))
    try:
        value = float.fromhex(cell) if cell.startswith("0x") else float(cell.replace(",", "."))
    except (ValueError, OverflowError):
        return _WORDS.get(cell)
    return value if math.isfinite(value) else math.nan
