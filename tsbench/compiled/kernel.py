"""Compile with numba, and keep the machine code in the user's cache.

numba's own cache watches one file per function, so it goes stale when a kernel inlines code from another
file, and it never hits for a closure. This one keys each kernel on every source that it can reach, and
writes one checksummed file per entry, so that damage or a second process cannot load the wrong code.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import add_symbol
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import _nrt_python

from tsbench.compiled.pipeline import Pipeline
from tsbench.progress import log
from tsbench.storage.keys import code_digest, digest
from tsbench.storage.places import kernel_folder
from tsbench.storage.sealed import read_sealed, write_sealed

#: `fastmath` flags that let sums vectorise. They leave out `nnan` and `ninf`, which break infinities.
REORDER = {"reassoc", "contract", "nsz"}
_SHARED: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": Pipeline}
_PATIENCE = 10  # seconds, and more than any kernel takes to compile


def kernel(function: Callable[..., Any] | None = None, *, variant: str = "", **options: Any) -> Any:
    """Decorate a function that Python calls: compiled on first use, cached, and free of the GIL.

    A closure passes a `variant` that identifies everything it captures. `options` go to `numba.njit`.
    """
    if function is None:
        return partial(kernel, variant=variant, **options)
    if variant:
        # The name becomes the symbol, and two variants must be able to live in one process.
        function.__qualname__ += f"_{digest(variant)}"
    dispatcher: Any = numba.njit(**_SHARED | {"nogil": True} | options)(function)
    dispatcher._cache = _DiskCache(function)
    dispatcher.compile = partial(dispatcher._cache.once, dispatcher.compile, dispatcher.targetctx)
    return dispatcher


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a function that only kernels call. It is inlined into them, and cached with them."""
    if function is None:
        return partial(helper, **options)
    return numba.njit(**_SHARED | {"forceinline": True, "no_cpython_wrapper": True} | options)(function)


@cache
def _announce() -> None:
    log.info("Compiling for this machine. Later runs reuse the result.")


@cache
def _link_runtime() -> None:
    """What cached code needs of numba's runtime. `rtsys.initialize` would compile the rest of it too."""
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _DiskCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._code = (function.__module__, function.__qualname__, code_digest(function.__module__))

    def _path(self, signature: Any, codegen: Any) -> Path:
        platform = (sys.version, numba.__version__, codegen.magic_tuple(), vars(numba.config)["BOUNDSCHECK"])
        return kernel_folder() / digest(self._code, str(signature), platform)

    @global_compiler_lock
    def once(self, compile_: Callable[[Any], Any], context: Any, signature: Any) -> Any:
        """Wait for any other process that is compiling the same, and then load its result."""
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # no lock is to be had, or its holder is paused
                if not (path := self._path(signature, context.codegen())).exists():
                    from filelock import FileLock

                    _announce()
                    lock = FileLock(path.with_name(f".{path.name}.lock"))
                    held.enter_context(lock.acquire(_PATIENCE, poll_interval=0.01))
            return compile_(signature)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        path = self._path(sig, target_context.codegen())
        if (payload := read_sealed(path, path.name)) is None:
            return _announce()
        _link_runtime()
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, data: Any) -> None:
        if data.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        path = self._path(sig, data.codegen)
        with suppress(OSError):  # a full or read-only cache costs time, and nothing else
            write_sealed(path, path.name, serialize.dumps(data._reduce()))
