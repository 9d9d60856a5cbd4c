import numpy as np
import pytest
from numpy.testing import assert_allclose

import edge
from edge.recordings import text

VALUES = np.random.default_rng(0).normal(0, 40, (30, 3)).round(2)
HEADER = "millis,thumb,index,roll"
ROWS = [f"{1000 + 20 * n},{a},{b},{c}" for n, (a, b, c) in enumerate(VALUES)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


def with_clock(name, cell):
    return "\n".join(
        [f"{name},thumb,index,roll", *(f"{cell(n)},{row.partition(',')[2]}" for n, row in enumerate(ROWS))]
    )


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "aligned with spaces": "  " + CLEAN.replace(",", "   "),
    "comma and space": CLEAN.replace(",", ", "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows only": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "semicolon ends each line": CLEAN.replace("\n", ";\n"),
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.split()),
    "banner": "Glove logger v2, built 2024\nrate: 50\n\n" + CLEAN,
    "padded title": "My glove,,,\n,,,\n" + CLEAN,
    "numbers in the banner": "Recorded,2026,3,1\n" + CLEAN,
    "header only after the first rows": "\n".join([*ROWS[:9], HEADER, *ROWS[9:]]),
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "units row": "\n".join([HEADER, "ms,counts,counts,deg", *ROWS]),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "commented header": "# " + CLEAN,
    "repeated header": "\n".join([HEADER, *ROWS[:9], HEADER, "# note", *ROWS[9:]]),
    "pandas index": "\n".join([f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))]),
    "counter and remark": "\n".join([f"frame,{HEADER},remark", *(f"{n},{row},ok" for n, row in enumerate(ROWS))]),
    "serial monitor": "\n".join(f"12:00:0{n // 20}.000 -> {line}" for n, line in enumerate(CLEAN.split())),
    "unix seconds": with_clock("timestamp", lambda n: f"{1.7e9 + n / 50:.3f}"),
    "microseconds": with_clock("Time (us)", lambda n: 20_000 * n),
    "dates": with_clock("time", lambda n: f"2026-03-01T09:15:{n / 50:06.3f}Z"),
    "coarse clock": with_clock("time_s", lambda n: n // 5 / 10),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (path := tmp_path / "take.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return edge.read(path, **options)

    return read


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variant", SAME)
def test_each_way_of_saving_gives_the_same_take(read, variant):
    (take,) = read(SAME[variant])
    assert take.frames.channels == ("thumb", "index", "roll")
    assert_allclose(take.frames.values, VALUES, rtol=1e-6)
    assert_allclose(take.frames.times, np.arange(30) / 50, atol=1e-6)


@pytest.mark.parametrize("heading", [b"", b"\xff\xfe\x00 rst:0x1 boot\n", b"0,1,2,3\n"])
def test_no_header_but_a_clock(read, heading):
    (take,) = read(heading + "\n".join(ROWS).encode())
    assert (take.frames.channels, round(take.frames.rate_hz), len(take.frames)) == (("col1", "col2", "col3"), 50, 30)


def test_no_header_and_no_clock(read):
    content = "\n".join(" ".join(map(str, row)) for row in VALUES)
    assert not read(content)[0].frames.timed
    (take,) = read(content, columns=["x", "-", "z"], rate_hz=25)
    assert (take.frames.channels, take.frames.timed, round(take.frames.rate_hz)) == (("x", "z"), True, 25)
    assert_allclose(take.frames.values, VALUES[:, [0, 2]], rtol=1e-6)


def test_names_in_any_script(read):
    (take,) = read("엄지,食指,रिंग,label\n" + "1,2,3,안녕\n" * 3)
    assert (take.frames.channels, take.label) == (("엄지", "食指", "रिंग"), "안녕")


def test_missing_values_and_hexadecimal(read):
    (take,) = read("a,b,c\n1,,0x1F\nNA,2,inf\n3,4,5\n")
    assert_allclose(take.frames.values, [[1, np.nan, 31], [np.nan, 2, np.nan], [3, 4, 5]])


def test_one_sensor_and_many_words(read):
    takes = read("user,label,flex\n" + "ann,yes,1\n" * 3 + "bob,no,2\n" * 2)
    assert [(take.signer, take.label, len(take.frames)) for take in takes] == [("ann", "yes", 3), ("bob", "no", 2)]


def test_labels_that_are_words_and_digits(read):
    takes = read("a,b,label\n" + "1,2,x\n" * 2 + "3,4,7\n" * 9)
    assert [(take.label, len(take.frames)) for take in takes] == [("x", 2), ("7", 9)]


def test_rows_with_no_label_do_not_get_the_files_name(read):
    assert [take.label for take in read("a,b,label\n1,2,\n1,2,yes\n1,2,yes\n3,#DIV/0!,\n")] == ["", "yes", ""]


@pytest.mark.parametrize("stamp", [lambda n: 1.7e9 + n // 6 * 0.06, lambda n: round(n / 1.56) * 15.6])
def test_an_unnamed_clock_that_stutters(read, stamp):
    (take,) = read("\n".join(f"{stamp(n)},{n * n % 7},1" for n in range(100)))
    assert (take.frames.channels, take.frames.times[-1]) == (("col1", "col2"), pytest.approx(1, abs=0.03))


@pytest.mark.parametrize("clock", ["", "millis,"])
def test_a_thumb_named_t_is_not_a_clock(read, clock):
    rows = (row if clock else row.partition(",")[2] for row in ROWS)
    (take,) = read("\n".join([f"{clock}T,I,M", *rows]))
    assert take.frames.channels == ("T", "I", "M")


def test_label_columns_are_not_sensors(read):
    (take,) = read("sample_idx,a,gesture_label,class_name\n0,5,3,yes\n1,6,3,yes\n")
    assert (take.frames.channels, take.label) == (("a",), "yes")
    assert [take.label for take in read("5,1,none\n" * 130 + "6,2,yes\n" * 9)] == ["none", "yes"]


@pytest.mark.parametrize(("pauses", "lengths"), [([6], [100]), ([50], [100]), ([33, 66], [33, 33, 34])])
def test_a_dropout_does_not_split_a_take_but_regular_pauses_do(read, pauses, lengths):
    rows = (f"{10 * n + 400 * sum(n >= pause for pause in pauses)},{n % 3}" for n in range(100))
    assert [len(take.frames) for take in read("\n".join(["millis,a", *rows]))] == lengths


def test_a_file_splits_into_takes(read):
    starts = [(0, "yes", 1), (200, "yes", 2), (400, "no", 2), (5000, "no", 2), (0, "no", 2)]
    rows = [f"{start + 20 * n},{n},7,{label},{trial}" for start, label, trial in starts for n in range(10)]
    takes = read("\n".join(["time_ms,a,b,Label,trial", *rows]))
    assert [(take.label, take.index, len(take.frames)) for take in takes] == [
        (label, index, 10) for index, (_, label, _) in enumerate(starts)
    ]


def test_a_few_bad_lines_are_skipped_and_named(read):
    with pytest.warns(UserWarning, match="2 of its 31 lines are not whole rows of plain numbers, first line 7"):
        (take,) = read("\n".join([HEADER, *ROWS[:5], "1100,1.2.3,4,5", *ROWS[6:], "1600,12"]))
    assert_allclose(take.frames.values, np.delete(VALUES, 5, axis=0), rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "it is empty"),
        (HEADER, "no rows of numbers"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("thumb", "pouce é").encode("cp1252"), "not UTF-8"),
        (CLEAN.replace("index", "Thumb"), "share a name"),
        (CLEAN.replace(",roll", ""), "3 names for 4 columns"),
        (CLEAN + "oops\n" * 9, "damaged: 9 of its 39 lines"),
        ("a;b\n1,023;5\n998;6\n", "1,023 on line 2 could be a decimal or thousands"),
        ("a;b\n1.023;0,5\n998;6\n", "1.023 on line 2 could be a decimal or thousands"),
        ("a,b\n" + "(1.5),2\n" * 4, r"plain numbers, first line 2, '\(1.5\),2'"),
        ("time,b\n" + "20 ms,2\n" * 4, "plain numbers"),
        ("1," * 40_000, "line of more than"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_says_why(read, content, complaint):
    with pytest.raises(edge.HandsayError, match=rf"take\.csv: .*{complaint}"):
        read(content)


def test_the_wrong_number_of_column_names(read):
    with pytest.raises(edge.HandsayError, match="4 columns but 2 were named"):
        read(CLEAN, columns=["a", "b"])


def test_a_huge_file_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 100)
    with pytest.raises(edge.HandsayError, match="larger than"):
        read(CLEAN)


@pytest.mark.parametrize("slip", ["CAFÉ", "cafe\u0301", "café.", "\uff43afé"])
@pytest.mark.parametrize("row", [0, 7])
def test_a_label_typed_otherwise_in_one_row_does_not_cut_its_take(tmp_path, slip, row):
    labels = [slip if number == row else "café" for number in range(20)] + ["Café"] * 10
    lines = [f"{40 * number},{number % 7},{label}" for number, label in enumerate(labels)]
    (tmp_path / "takes.csv").write_text("\n".join(["millis,flex,label", *lines]), "utf-8")
    assert [(take.label, len(take.frames)) for take in edge.read(tmp_path / "takes.csv")] == [
        ("café", 20),
        ("Café", 10),
    ]
