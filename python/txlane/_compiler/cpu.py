"""Numba's compiler for the CPU."""

import ctypes
import uuid
from types import FunctionType
from typing import Any

import numba
from numba.core import callconv, compiler, cpu
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from . import emitter
from .arrays import keep_assigned_types
from .faults import Coded

typing = cpu_target.typing_context
keep_assigned_types(typing)
STAND_INS: dict[Any, Any] = {}


class _Convention(Coded, callconv.CPUCallConv):
    pass


class _Context(cpu.CPUContext):
    @property
    def call_conv(self) -> _Convention:
        return _Convention(self)


class _Pipeline(compiler.Compiler):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        context = self.state.targetctx  # a copy, for this function alone
        context.__class__ = _Context
        context.error_model = callconv.create_error_model("python", context)


def jit(function: FunctionType) -> Any:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "boundscheck": True}
    return numba.njit(pipeline_class=_Pipeline, **options)(function)


def compile_for(dispatcher: Any, arguments: tuple[Any, ...], architecture: int) -> tuple[Any, Any]:
    dispatcher.compile(arguments)
    compiled = dispatcher.overloads[arguments]
    return compiled, compiled.target_context.call_conv


def entry_name() -> str:
    return f"txlane_body_{uuid.uuid4().hex}"


def finish(compiled: Any, module: Any, name: str, architecture: int) -> dict[str, Any]:
    """An object file that holds addresses of this process is not given out."""
    library = compiled.target_context.codegen().create_library(name)
    library.enable_object_caching()
    library.add_linking_library(compiled.library)
    library.add_ir_module(module)
    address = library.get_pointer_to_function(name)
    linked = library._final_module
    everything = [*linked.functions, *linked.global_variables]
    needed = {one.name for one in everything if one.is_declaration}
    movable = not library.has_dynamic_globals and not any(
        one.name.startswith(".numba.unresolved") for one in everything
    )
    process = ctypes.CDLL(None)
    return {
        "binary": library._get_compiled_object() if movable else b"",
        "symbols": needed,
        "needs_numba": not all(
            symbol in emitter.verbs or symbol.startswith("llvm.") or hasattr(process, symbol)
            for symbol in needed
        ),
        "owner": (library, compiled),
        "address": address,
    }


def start_numba() -> None:
    """Defines the symbols of its run-time library."""
    cpu_target.target_context.refresh()
    rtsys.initialize(cpu_target.target_context)
