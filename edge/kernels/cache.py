"""The on-disk cache of compiled kernels. A damaged entry is compiled again, and a failed write is only a warning.

It replaces Numba's `cache=True`, which raises on a truncated file or a full disk, executes machine code that has a
flipped bit, and shares one index file between processes without a lock. Here each entry is one file with a checksum.
"""

import hashlib
import logging
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

CHECKSUM_SIZE = hashlib.sha256().digest_size
TOOLCHAIN = f"{sys.implementation.cache_tag}{sys.abiflags}-numba-{numba.__version__}-numpy-{np.__version__}"

logger = logging.getLogger(__name__)
unwritable_directories: set[Path] = set()
"""The cache directories that this process failed to write, and has warned about."""


class KernelCache:
    """The entries of one function, one for each signature and CPU. Numba's dispatcher calls the public members.

    `directory` must be specific to the source code of `function` and of its callees.
    """

    def __init__(self, directory: Path, function: Callable[..., Any]) -> None:
        self._directory = directory / TOOLCHAIN
        self._function_name = f"{function.__module__}.{function.__qualname__}"

    @property
    def cache_path(self) -> str:
        return str(self._directory)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the `CompileResult` for `signature`, or None if its entry is missing, unreadable or damaged."""
        target_context.refresh()  # registers the runtime symbols that cached code links against
        path = self._get_entry_path(signature, target_context.codegen())
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        checksum, payload = entry[:CHECKSUM_SIZE], entry[CHECKSUM_SIZE:]
        if checksum != _compute_checksum(path, payload):
            return None
        try:
            return CompileResult._rebuild(target_context, *pickle.loads(payload))
        except Exception:  # an intact entry from an incompatible installation can raise anything
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Store the `CompileResult` for `signature`, replacing any damaged entry."""
        if result.library.has_dynamic_globals:  # the machine code embeds absolute addresses
            logger.warning("handsay: %s uses a large global array, so it is not cached", self._function_name)
            return
        path = self._get_entry_path(signature, result.codegen)
        payload = dumps(result._reduce())
        try:
            _replace_file(path, _compute_checksum(path, payload) + payload)
        except OSError as error:
            if self._directory not in unwritable_directories:
                unwritable_directories.add(self._directory)
                logger.warning(
                    "handsay: can't write the kernel cache %s (%s), so every start compiles again; "
                    "fix that, or set NUMBA_CACHE_DIR to a writable directory",
                    self._directory,
                    error.strerror,
                )

    def _get_entry_path(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()
        return self._directory / f"{self._function_name}-{key[:16]}.nbc"


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    """Include the file name, so that an intact entry under another entry's name is rejected too."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _replace_file(path: Path, contents: bytes) -> None:
    """Write `path` atomically. There is no fsync, because the checksum detects what a power loss leaves."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(f".{secrets.token_hex(6)}.tmp")
    try:
        temporary_path.write_bytes(contents)
        temporary_path.replace(path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()
