"""A line may end in `*` and a checksum of what comes before: four hex digits of CRC-16/XMODEM, or NMEA's two of XOR."""

import re
from binascii import crc_hqx
from functools import reduce
from operator import xor

from firmware_bridge.cells import without_stamp

_ENDING = re.compile(r"\*([0-9A-Fa-f]{4}|[0-9A-Fa-f]{2})\s*$")


def has_checksum(line: str) -> bool:
    return bool(_ENDING.search(line[-16:]))


def verified(line: str) -> str:
    """What comes before a right checksum. Empty if it is wrong or missing."""
    body, _, stated = without_stamp(line).rpartition("*")
    if not has_checksum(line):
        return ""
    if len(stated := stated.strip()) == 2:
        body = body.removeprefix("$")
    data = body.encode(errors="replace")
    return body if int(stated, 16) == (reduce(xor, data, 0) if len(stated) == 2 else crc_hqx(data, 0)) else ""


def with_checksum(body: str) -> str:
    return f"{body}*{crc_hqx(body.encode(), 0):04X}"
