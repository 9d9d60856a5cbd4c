"""The configuration's [display], apart from the display itself so that reading it loads no Pillow."""

from typing import Annotated, Literal

import msgspec

from firmware_bridge.i2c import tca9548a
from firmware_bridge.i2c.chip import Address, MuxChannel


class DisplaySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    type: Literal["ssd1306", "sh1106"]
    bus: Annotated[int, msgspec.Meta(ge=0)] = 1
    address: Address = 0x3C
    mux_channel: MuxChannel | None = None
    mux: Address = tca9548a.ADDRESS
    height: Literal[32, 64] = 64
    rotate: Literal[0, 180] = 0
    font: str = ""
