"""The TCA9548A multiplexer. Its one register has a bit for each of eight channels."""

from collections.abc import Callable, Iterable

ADDRESS = 0x70
ADDRESSES = range(0x70, 0x78)
CHANNELS = 8


class Selector:
    """Keeps at most one channel of all multiplexers open, since chips on two may share an address."""

    def __init__(self, muxes: Iterable[int] = ()) -> None:
        self._open: dict[int, int | None] = dict.fromkeys(muxes)

    def select(self, write_byte: Callable[[int, int], None], mux: int, channel: int | None) -> None:
        """A chip on the main bus is heard whatever is open, so for that nothing changes."""
        if channel is None:
            return
        for address, bits in (*((other, 0) for other in self._open if other != mux), (mux, 1 << channel)):
            if self._open.get(address) != bits:
                write_byte(address, bits)
                self._open[address] = bits

    def doubt(self) -> None:
        """After an error. A multiplexer that lost power for a moment has closed its channels."""
        self._open = dict.fromkeys(self._open)
