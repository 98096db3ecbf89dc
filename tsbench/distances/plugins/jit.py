"""Compile a user's function with numba, if numba can.

numba freezes the globals that it finds. What is compiled is therefore a copy, down to the helpers that the
user has jitted, and it is found again only by the digest of all that it reaches.
"""

import warnings
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.compiler import Compiler

from tsbench.compiled.kernel import kernel
from tsbench.distances.plugins.calls import ByName
from tsbench.distances.plugins.copies import copied
from tsbench.distances.plugins.plugin import Plugin, remembered
from tsbench.distances.plugins.state import Snapshot, catches
from tsbench.progress import log


@numba.extending.overload(abs, strict=False)
def _abs_of_array(values: Any) -> Any:
    """numba lacks `abs(x - y)` for arrays, and that is how many distances are written."""
    return (lambda values: np.abs(values)) if isinstance(values, numba.types.Array) else None


def kinds_of(arguments: tuple) -> tuple:
    """numba's types. There are none if it lacks one for a parameter."""
    try:
        return tuple(map(numba.typeof, arguments))
    except (ValueError, TypeError, numba.NumbaError):
        return ()


def machine_code(plugin: Plugin, caller: Any, kinds: tuple) -> Any:
    """A closure of ours over the plug-in's function, compiled for these types. Failing that, None."""
    state = Snapshot(caller, plugin.function)

    def attempt() -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                compiled = _compile(plugin, caller, kinds, state)
        except Exception as error:
            lines = [line.strip() for line in str(error).splitlines()]
            cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
            cause = cause.replace("found for signature:", "for these arguments.")
            log.info("%s runs as plain Python, because numba cannot compile it: %s", plugin.name, cause)
            return None
        log.info("%s runs compiled by numba.", plugin.name)
        return compiled

    return remembered((plugin.name, state.digest, state.whole or plugin.token, kinds), attempt)


def _frozen(value: Any) -> Any:
    if isinstance(value, ByName):
        raise TypeError("it is not a function with each of its parameters spelled out.")
    return value.copy("K") if isinstance(value, np.ndarray) else value  # numba only points to a large one


def _compile(plugin: Plugin, caller: Any, kinds: tuple, state: Snapshot) -> Any:
    if not kinds:
        raise TypeError("it has no type for one of the parameters.")
    fixed = []

    def jitted(copy: FunctionType, original: Any) -> Any:
        copy.__qualname__ += state.digest  # the symbol, which must differ from any other in the process
        if original is caller:
            copy.__module__ = original.__module__
            # A jitted parameter is compiled in too, and its type gives only its address.
            lasting = not state.doubt and "Dispatcher" not in str(kinds)
            if not lasting:
                return numba.njit(nogil=True)(copy)
            return kernel(copy, variant=state.digest, pipeline_class=Compiler)  # users may write any numba
        if not hasattr(original, "targetoptions"):
            if catches(copy):
                raise TypeError("its arithmetic would not raise the errors that the `try` is there for.")
            return numba.njit(error_model="numpy", boundscheck=True)(copy)
        options = {key: value for key, value in original.targetoptions.items() if value is not None}
        options.pop("parallel", None)  # every core has its own pairs, and numba's threads cannot be shared
        twin = numba.jit(locals=original.locals, **options)(copy)
        if not original._can_compile:
            fixed.append((twin, original.nopython_signatures))
        return twin

    compiled = copied(caller, plugin.function, jitted, _frozen)
    for twin, signatures in reversed(fixed):
        for signature in signatures:
            twin.compile(signature)
        twin.disable_compile()
    compiled.compile(kinds)
    return compiled
