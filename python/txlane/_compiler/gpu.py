"""numba-cuda's compiler, with Python's error model. It makes LTO-IR, and needs no GPU."""

import contextvars
import importlib
import math
from types import FunctionType, SimpleNamespace
from typing import Any, cast
from unittest import mock

import numpy as np
from numba.core import errors
from numba.cuda import compiler, utils
from numba.cuda.core import callconv, typeinfer
from numba.cuda.core import errors as cuda_errors
from numba.cuda.descriptor import cuda_target
from numba.cuda.dispatcher import CUDADispatcher
from numba.cuda.flags import CUDAFlags

from .arrays import keep_assigned_types
from .faults import Coded
from .unrolling import unroll_loops_over_copies

# This module of numba-cuda 0.30 names a function that NumPy 2.5 has dropped.
with mock.patch.object(np, "row_stack", getattr(np, "row_stack", lambda: None), create=True):
    importlib.import_module("numba.cuda.np.arrayobj")


def _propagate(network: Any, inference: Any) -> list[Any]:
    """As numba-cuda's, but it notes each line that it types."""
    found = []
    for constraint in network.constraints:
        with errors.new_error_context("typing of {loc}", loc=constraint.loc):
            found += _usual_propagate(SimpleNamespace(constraints=[constraint]), inference)
    return found


_usual_propagate = typeinfer.ConstraintNetwork.propagate

typing = cuda_target.typing_context
keep_assigned_types(typing)

_OPTIONS = {"opt": 3, "fma": False}  # so that floats round as they do on a CPU
_capability: contextvars.ContextVar[tuple[int, int]] = contextvars.ContextVar("capability")


class _Convention(Coded, callconv.CUDACallConv):
    pass


class _Pipeline(compiler.CUDACompiler):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.state.call_conv = convention = _Convention(self.state.targetctx)
        self.state.targetctx.error_model = callconv.create_error_model("python", convention)


class _Dispatcher(CUDADispatcher):
    def compile_device(self, args: tuple[Any, ...], return_type: Any = None) -> Any:
        if args in self.overloads:
            return self.overloads[args]
        flags = CUDAFlags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.forceinline = flags.lto = True
        flags.error_model = "python"
        flags.nvvm_options = dict(_OPTIONS)
        flags.compute_capability = _capability.get()
        with self._compiling_counter, utils.numba_target_override():
            compiled = compiler.compile_extra(
                typing, cuda_target.target_context, self.py_func, args, return_type, flags, {},
                pipeline_class=_Pipeline,
            )  # fmt: skip
        compiled.library.finalize()
        self.overloads[args] = compiled
        compiled.target_context.insert_user_function(
            compiled.entry_point, compiled.fndesc, [compiled.library]
        )
        return compiled


def jit(function: FunctionType) -> Any:
    return _Dispatcher(function, targetoptions={"device": True, "opt": True, "debug": False})


def _giving_an_integer(rounding: Any) -> Any:
    return jit(cast(FunctionType, lambda number: int(rounding(number))))


# numba-cuda's give floats.
STAND_INS = {one: _giving_an_integer(one) for one in (math.floor, math.ceil, math.trunc)}


def compile_for(dispatcher: Any, arguments: tuple[Any, ...], architecture: int) -> tuple[Any, Any]:
    _capability.set(divmod(architecture, 10))
    with (
        mock.patch.object(typeinfer.ConstraintNetwork, "propagate", _propagate),
        mock.patch.object(cuda_errors, "loc_info", errors.loc_info),
    ):
        compiled = dispatcher.compile_device(arguments)
    return compiled, compiled.fndesc.call_conv


def entry_name() -> str:
    return "txlane_body"


def finish(compiled: Any, module: Any, name: str, architecture: int) -> dict[str, Any]:
    codegen = compiled.target_context.codegen()
    library = codegen.create_library(name, entry_name=name, nvvm_options=dict(_OPTIONS))
    library.add_linking_library(compiled.library)
    library.add_ir_module(module)
    library.finalize()
    for linked in library.modules:
        unroll_loops_over_copies(linked)
    return {
        "binary": bytes(library.get_ltoir(cc=divmod(architecture, 10))),
        "symbols": {one.name for linked in library.modules for one in linked.functions},
    }
