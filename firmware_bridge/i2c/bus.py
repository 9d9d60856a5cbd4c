"""One I2C bus, shared by the sensors' thread and the display's."""

from __future__ import annotations

import fcntl
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Event, RLock
from typing import Protocol, TypeVar

from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.i2c import tca9548a

TRIES = 3
BYTE_S = 9 / 400_000
"""At 400 kHz, until a write has shown how long it really takes."""
MARGIN_S = 0.0005
STARVED_S, PATIENCE_S = 0.25, 30.0
"""If the sensors leave no time for so long, one write goes ahead regardless. A writer gives up after the second."""

Result = TypeVar("Result")
Write = tuple[int, Sequence[int]]
"""A register, and its bytes."""


class Adapter(Protocol):
    """What we use of `smbus2.SMBus`."""

    def read_i2c_block_data(self, address: int, register: int, length: int, /) -> list[int]: ...

    def write_i2c_block_data(self, address: int, register: int, data: Sequence[int], /) -> None: ...

    def read_byte(self, address: int, /) -> int: ...

    def write_byte(self, address: int, value: int, /) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Place:
    """An address, perhaps on a `channel` of the multiplexer at `mux`."""

    address: int
    channel: int | None = None
    mux: int = tca9548a.ADDRESS

    def __str__(self) -> str:
        return f"{self.address:#04x}" + (
            "" if self.channel is None else f" on channel {self.channel} of {self.mux:#04x}"
        )


@dataclass
class _Errand:
    place: Place
    writes: deque[Write]
    done: Event
    error: OSError | None = None


class Bus:
    """Opened when first used. A transfer is tried three times before its OSError is raised."""

    def __init__(
        self, number: int, connect: Callable[[int], Adapter] | None = None, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        self.number, self.clock, self.mishaps = number, clock, Counter[str]()
        self._connect = connect or _connect
        self._adapter: Adapter | None = None
        self._selector, self._lock = tca9548a.Selector(), RLock()
        self._errands: deque[_Errand] = deque()
        self._is_held, self._byte_s, self._served_at = False, BYTE_S, 0.0

    @property
    def path(self) -> str:
        return f"/dev/i2c-{self.number}"

    def read(self, place: Place, register: int, length: int) -> bytes:
        return bytes(
            self._transfer(place, lambda adapter: adapter.read_i2c_block_data(place.address, register, length))
        )

    def write(self, place: Place, register: int, data: Sequence[int]) -> None:
        self._transfer(place, lambda adapter: adapter.write_i2c_block_data(place.address, register, list(data)))

    def read_byte(self, place: Place) -> int:
        return self._transfer(place, lambda adapter: adapter.read_byte(place.address))

    def write_byte(self, place: Place, value: int) -> None:
        self._transfer(place, lambda adapter: adapter.write_byte(place.address, value))

    @contextmanager
    def held(self, muxes: Sequence[int] = ()) -> Iterator[None]:
        """For the sensors: no other process may read them, and others' writes wait for `spare`."""
        with self._lock:
            adapter = self._opened()
            try:
                if descriptor := getattr(adapter, "fd", None):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                self.close()
                raise
            self._is_held, self._selector = True, tca9548a.Selector(muxes)
        try:
            yield
        finally:
            with self._lock:
                self._is_held = False
                while self._errands:
                    self._run_errand()
                self.close()

    def write_when_spare(self, place: Place, writes: Sequence[Write]) -> None:
        """Returns when all are written. While sensors hold the bus, their thread does it, between two frames."""
        errand = _Errand(place, deque(writes), Event())
        with self._lock:
            self._errands.append(errand)
            self._served_at = self.clock.now()
            while self._errands and not self._is_held:
                self._run_errand()
        if not errand.done.wait(PATIENCE_S):
            errand.writes.clear()
            raise TimeoutError
        if errand.error:
            raise errand.error

    def spare(self, until: float) -> None:
        """For the sensors: the bus is free for waiting writes that will be over by this time."""
        while self._errands:
            size, began = (
                3 + max((len(data) for _, data in self._errands[0].writes.copy()), default=0),
                self.clock.now(),
            )
            if began + size * self._byte_s + MARGIN_S > until and began - self._served_at < STARVED_S:
                return
            if (written := self._run_errand()) > 16:
                self._byte_s += ((self.clock.now() - began) / written - self._byte_s) / 4
            self._served_at = self.clock.now()

    def close(self) -> None:
        with self._lock:
            adapter, self._adapter = self._adapter, None
            if adapter:
                adapter.close()

    def _run_errand(self) -> int:
        """One write, of the size returned."""
        errand, size, counted = self._errands[0], 0, self.mishaps.copy()
        try:
            register, data = errand.writes.popleft()
            self.write(errand.place, register, data)
            size = 3 + len(data)
        except IndexError:  # its writer gave up
            pass
        except OSError as error:
            errand.error, self.mishaps = error, counted  # its writer reports it, and it is no sensor's
        if errand.error or not errand.writes:
            self._errands.popleft().done.set()
        return size

    def _opened(self) -> Adapter:
        self._adapter = self._adapter or self._connect(self.number)
        return self._adapter

    def _transfer(self, place: Place, transfer: Callable[[Adapter], Result]) -> Result:
        with self._lock:  # across both the selection and the transfer
            adapter, tries = self._opened(), 0
            while True:
                try:
                    self._selector.select(adapter.write_byte, place.mux, place.channel)
                    return transfer(adapter)
                except OSError:
                    self.mishaps["bus errors"] += 1
                    self._selector.doubt()
                    if (tries := tries + 1) == TRIES:
                        raise


@cache
def shared_bus(number: int) -> Bus:
    """This process's one."""
    return Bus(number)


def _connect(number: int) -> Adapter:
    from smbus2 import SMBus

    return SMBus(number)
