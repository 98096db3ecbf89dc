"""A shorter way through numba's compiler, for tsbench's own kernels.

numba optimises every function that a kernel calls and makes machine code of it, and then does both again for
each caller. Here that happens once, for the whole kernel. Other code in the process is compiled as usual.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core import compiler, ir, typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import LoweringPass, register_pass


class Pipeline(compiler.CompilerBase):
    def __init__(self, typing: Any, target: Any, *rest: Any) -> None:
        _load_array_functions()
        super().__init__(typing, target, *rest)

    def compile_extra(self, func: Any) -> Any:
        with _replaced(self.state.targetctx.codegen(), "_library_class", _Library):
            return super().compile_extra(func)

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [step for step in manager.passes if step[0] not in _UNUSED]
        manager.add_pass_after(_CountNoReferences, typed_passes.NopythonTypeInference)
        manager.finalize()
        return [manager]


#: The passes for `with`, inner functions, comprehensions, `literal_unroll` and fused array expressions.
_UNUSED = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
}


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """numba's compiler lock is held, so no other thread sees it."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@cache
def _load_array_functions() -> None:
    """numba would import all of `scipy.linalg` here, only to learn that it is installed."""
    from numba.np import linalg

    with _replaced(linalg, "ensure_blas", lambda: None):
        from numba.np import arraymath  # noqa: F401


@register_pass(mutates_CFG=False, analysis_only=True)
class _CountNoReferences(LoweringPass):
    """A function that neither makes nor returns an array only borrows its caller's, and need not count."""

    _name = "tsbench_count_no_references"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        def counted(kind: Any) -> bool:
            return state.targetctx.data_model_manager[kind].contains_nrt_meminfo()

        def may_allocate(node: Any, signature: Any) -> bool:
            if not isinstance(node, ir.Expr):  # assigning an array to a slice may copy it first
                return counted(signature.args[-1])
            if node.op == "call" and isinstance(state.typemap[node.func.name], types.NamedTupleClass):
                return False
            view = node.op in _VIEWS and not any(map(counted, signature.args[1:]))
            return not view and counted(signature.return_type)

        calls = [(node, signature) for node, signature in state.calltypes.items() if signature]
        if not counted(state.return_type) and not any(may_allocate(*call) for call in calls):
            state.targetctx = state.targetctx.subtarget(enable_nrt=False)
            vars(state.targetctx).pop("nrt", None)
        return False


_VIEWS = {"getitem", "static_getitem", "getiter", "iternext", "pair_first", "exhaust_iter"}


class _Library(JITCodeLibrary):
    """Stays unoptimised LLVM code, unless Python is to call it."""

    _called = False

    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # it only unpacks the arguments, in more code than many a kernel has
            self._called = True
            for function in module.functions:
                if function.blocks:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _set_compiled_object(self, code: bytes) -> None:
        self._called = True  # a kernel that comes from the cache while one that calls it is compiled
        super()._set_compiled_object(code)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if not self._called:
            return
        made = self._codegen._module_pass_manager()
        manager, *builder = made if isinstance(made, tuple) else [made]  # numba 0.61 has no builder
        manager.run(self._final_module, *builder)
        for function in self._final_module.functions:
            # Closures share names, so the linker must not take a helper for that of another kernel.
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = Linkage.internal

    def _finalize_final_module(self) -> None:
        if self._called:
            super()._finalize_final_module()
        else:
            self._finalized = True

    @property
    def codegen(self) -> Any:
        return self._codegen if self._called or not self._finalized else _NO_MACHINE_CODE


_NO_MACHINE_CODE = SimpleNamespace(set_env=lambda name, environment: None)
