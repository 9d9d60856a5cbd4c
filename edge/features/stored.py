"""The immutable parts that a model is made of, and their passage to arrays plus JSON and back."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec
import numpy as np
from numpy.typing import NDArray

from firmware_bridge.errors import InputError

Arrays = dict[str, NDArray[Any]]
Part = TypeVar("Part", bound="Stored")


@dataclass(frozen=True, eq=False)
class Stored:
    """A frozen dataclass whose arrays are contiguous, finite, read-only, and of the type they are declared with."""

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                array = np.array(value, _scalar_type(hints[field.name]), order="C")
                require(np.isfinite(array).all(), field.name)
                array.flags.writeable = False
                object.__setattr__(self, field.name, array)
        self.check()

    def check(self) -> None:
        """Raise unless the fields fit together. Kernels don't check bounds, so they rely on this."""


def require(holds: object, what: str) -> None:
    if not holds:
        raise InputError(f"the values or shape of {what} don't fit the rest of the model")


def indexes(array: NDArray[Any], size: int, *row: int, lowest: int = 0) -> bool:
    """Whether `array` is a list of indices below `size`, or of rows of them."""
    return array.ndim > 0 and array.shape[1:] == row and bool(((array >= lowest) & (array < size)).all())


def take_apart(part: Stored) -> tuple[dict[str, Any], Arrays]:
    """JSON in which each array is replaced by its key, and the arrays."""
    arrays: Arrays = {}

    def stash(array: NDArray[Any]) -> str:
        arrays[key := f"{len(arrays):03d}"] = array
        return key

    return msgspec.to_builtins(part, enc_hook=stash), arrays


def put_together(kind: type[Part], description: dict[str, Any], arrays: Arrays) -> Part:
    try:
        return msgspec.convert(description, kind, dec_hook=lambda _, key: arrays[key])
    except (msgspec.ValidationError, KeyError, IndexError) as error:
        raise InputError(str(error)) from None


def _scalar_type(hint: Any) -> Any:
    """np.float32, from NDArray[np.float32]."""
    return _scalar_type(arguments[-1]) if (arguments := get_args(hint)) else hint
