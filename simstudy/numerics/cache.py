"""Compiled kernels on disk.

numba's own cache notices a change only in a kernel's own file, though the machine code also holds all that
the kernel calls. It trusts a damaged file, and lets two processors on a shared disk claim one name.

This cache rests on numba's private interface. Where that has changed, every process compiles anew: numba's
own cache is no way out, since it would run a stale kernel after an upgrade.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba

from simstudy.numerics import private

_PACKAGE = Path(__file__).resolve().parent.parent
_NullCache = private.find("numba.core.caching.NullCache")
_WITHOUT_CACHE = "every command must compile its code again"


def keep_on_disk(dispatcher: Any) -> None:
    """Give what `numba.njit` returned a `KernelCache`."""
    # If numba had renamed these, it would call the empty methods that `KernelCache` inherits.
    same_methods = hasattr(_NullCache, "load_overload") and hasattr(_NullCache, "save_overload")
    if same_methods and isinstance(getattr(dispatcher, "_cache", None), _NullCache):
        dispatcher._cache = KernelCache(dispatcher.py_func)
    else:
        private.warn_of_change(_WITHOUT_CACHE)


@contextlib.contextmanager
def _miss_on_failure() -> Iterator[None]:
    """A kernel that cannot be loaded is compiled, and one that cannot be saved still runs."""
    try:
        yield
    except (OSError, RuntimeError):
        pass  # no such file, or no folder to write in
    except Exception:
        private.warn_of_change(_WITHOUT_CACHE)


class KernelCache(_NullCache or object):  # type: ignore[misc]
    """One file for each signature and processor. It starts with a checksum of its content and of the
    kernels' sources. A file that fails it, or cannot be read or written, is a miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        _sources_digest()  # at import, so that a later upgrade cannot put its name to this process's code

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with _miss_on_failure():
            from numba.core.runtime import rtsys

            checksum, _, payload = self._path(sig, target_context).read_bytes().partition(b"\n")
            if checksum == _checksum(payload):
                # Running needs only this much. numba would also import its whole compiler, which takes 0.3 s.
                rtsys.initialize(target_context)
                return self._store.rebuild(target_context, pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with _miss_on_failure():
            from numba.core.serialize import dumps

            if self._store.check_cachable(cres):
                path = self._path(sig, cres.target_context)
                payload = dumps(self._store.reduce(cres))
                partial = path.with_suffix(f".{uuid.uuid4().hex[:12]}.tmp")
                try:
                    partial.write_bytes(_checksum(payload) + b"\n" + payload)
                    os.replace(partial, path)
                finally:
                    partial.unlink(missing_ok=True)

    @functools.cached_property
    def _store(self) -> Any:
        """numba's choice of folder, and its pickling. RuntimeError if no folder can be written."""
        from numba.core.caching import CompileResultCacheImpl

        return CompileResultCacheImpl(self._function)

    def _path(self, sig: Any, context: Any) -> Path:
        toolchain = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)
        variant = hashlib.sha256(repr((sig, context.codegen().magic_tuple(), toolchain)).encode()).hexdigest()
        name = f"{self._function.__module__.rpartition('.')[2]}.{self._function.__name__}-{variant[:16]}.nbc"
        return Path(self._store.locator.get_cache_path(), name)


def _checksum(payload: bytes) -> bytes:
    return hashlib.sha256(_sources_digest() + payload).hexdigest().encode()


@functools.cache
def _sources_digest() -> bytes:
    """A hash of the building blocks, and of every file that compiles something. Machine code freezes the
    constants that it reads, so a kernel takes them only from these files."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        source = path.read_bytes()
        if path.parent.name == "numerics" or b"numerics.jit" in source:
            digest.update(source)
    return digest.digest()


@contextlib.contextmanager
def on_first_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Inside this block, call `callback` once, before the first kernel that is not cached is compiled."""
    with contextlib.ExitStack() as listening:
        # The callback only explains a wait, so nothing is lost if numba's events have changed.
        with contextlib.suppress(Exception):
            listening.enter_context(_listen(callback))
        yield


def _listen(callback: Callable[[], None]) -> Any:
    from numba.core import event

    class Listener(event.Listener):
        called = False

        def on_start(self, _: Any) -> None:
            if not self.called:
                self.called = True
                callback()

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
