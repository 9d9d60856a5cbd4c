"""How kernels are compiled and cached."""

import hashlib
import math
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

from edge.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorize. NaN keeps its meaning, which is "not measured".
_KEEP_NAN = {"reassoc", "contract", "arcp", "nsz", "afn"}


def cache_folder(sources: Path = Path(__file__).parent) -> Path:
    """Numba's cache misses an edit to a callee in another file, so the folder is named after all the sources."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources.glob("*.py")))).hexdigest()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("handsay"), f"kernels-{digest[:16]}")


def _spare_numba_blas() -> None:
    """Numba imports all of scipy.linalg to see whether np.convolve can use BLAS. That takes 0.1 s and 15 MB."""
    if (blas := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


_spare_numba_blas()
_CACHE_DIRECTORY = cache_folder()


def _compile(function: Function, fastmath: set[str] | bool, **options: bool) -> Function:
    dispatcher = numba.njit(error_model="numpy", fastmath=fastmath, **{"nogil": True, **options})(function)
    dispatcher._cache = KernelCache(_CACHE_DIRECTORY, function)  # Numba has no public way to replace its cache
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that may meet NaN."""
    return _compile(function, _KEEP_NAN)


def finite_kernel(function: Function) -> Function:
    """Compile a function whose inputs are all finite, which lets LLVM simplify comparisons."""
    return _compile(function, True)


def lean_kernel(function: Function) -> Function:
    """A part of finite kernels that makes no array. A call, and counting references, would cost more than its work."""
    return _compile(function, True, _nrt=False, forceinline=True)


def brief_kernel(function: Function) -> Function:
    """A lean kernel of a few microseconds that keeps the GIL, so that threads may share its scratch array."""
    return _compile(function, True, _nrt=False, nogil=False)


def inlined(function: Function) -> Function:
    """A part of other kernels that is compiled into each, so that loops over its constant arguments unroll."""
    return cast(Function, numba.njit(inline="always")(function))


@kernel
def measured(value: float) -> bool:
    """Whether it is finite. math.isfinite tests x - x, which reordering folds to zero when x is a sum."""
    return abs(value) < math.inf


@kernel
def hypotenuse(x: float, y: float) -> float:
    """math.hypot where NaN may come. Numba compiles that once for all kernels, so a finite one can make it lose NaN."""
    return math.sqrt(x * x + y * y)
