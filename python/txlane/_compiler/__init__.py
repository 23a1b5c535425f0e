"""Compiles a body with Numba. Only a body that is not in the cache imports this."""

import importlib
import re
from types import FunctionType
from typing import Any

from numba.core import errors, ir
from numba.core.compiler_lock import global_compiler_lock

from .._code import Code, Signature
from .._errors import Line, mistake
from .._native import Error
from . import arrays, emitter, entry, faults, loops, maps  # noqa: F401  # some only define operations
from .helpers import Binder
from .unsigned import keeping_uint64_exact


def _explain(error: Exception) -> str:
    """Numba's message mostly has the user's line, after the name of the pass that failed."""
    if isinstance(error, KeyError) and "ufunc" in str(error):
        return f"a GPU lacks NumPy's {error}; use abs() or the math module\n{faults.current_line()}"
    if "insert_unresolved_ref" in str(error):
        cause = "on a GPU a function can call only itself back, with the same types; use a loop"
        return f"{cause}\n{faults.current_line()}"
    if not isinstance(error, errors.NumbaError | errors.UnsupportedBytecodeError):
        return f"Numba raised {error!r}\n{faults.current_line()}"
    plain = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    plain = re.sub(r"(?s)\s*There are \d+ candidate.*?(?=\nDuring: |$)", "", plain)
    plain = re.sub(r'File "unknown location".*\n.*', "", plain)
    if 'File "' not in plain:
        plain += f"\n{faults.current_line()}"
    if re.search(r"Type of variable '\$\d+(compare_op|call|is_op)", plain):
        plain += "\nIf a condition has :=, which Numba gets wrong, assign on the line before."
    if re.search(r">>> (static_)?[gs]etitem\((u?int|float|bool)", plain):
        plain += "\nA column gives a body one item. To share the whole, pass rt.array(values)."
    return re.sub(r"(?m)^(Failed in \w+ mode pipeline|During: Pass ).*\n?", "", plain).strip()


def compile_body(function: FunctionType, signature: Signature) -> tuple[Code, Any, int]:
    """On a CPU it also returns the owner of the loaded code, and its address."""
    target = importlib.import_module(".gpu" if signature.architecture else ".cpu", __name__)
    where = Line(function.__code__.co_filename, function.__code__.co_firstlineno)
    arguments = tuple(entry.argument_type(kind, signature) for kind in signature.kinds)
    with global_compiler_lock, keeping_uint64_exact(target.typing):
        faults.table.clear()
        errors.loc_info["loc"] = ir.Loc(*where)
        dispatcher = Binder(target.jit, target.typing, target.STAND_INS).dispatcher(function)
        try:
            compiled, convention = target.compile_for(dispatcher, arguments, signature.architecture)
        except Error:
            raise
        except Exception as error:  # noqa: BLE001  # Numba has assertions that user code can fail
            message = f"{function.__name__} cannot be compiled: {_explain(error)}"
            raise mistake(TypeError, message) from None
        returned = compiled.signature.return_type
        try:
            result = entry.result_of(arguments, returned)
        except TypeError as error:
            raise mistake(TypeError, f"{function.__name__} {error}\n{where}") from None
        name = target.entry_name()
        module = compiled.target_context.create_module(name)
        words = entry.define(module, name, compiled, convention, signature, result)
        made = target.finish(compiled, module, name, signature.architecture)
        verbs = sorted(emitter.verbs[symbol] for symbol in made["symbols"] & emitter.verbs.keys())
        needs_numba = made.get("needs_numba", False)
        code = Code(made["binary"], name, result, dict(faults.table), verbs, words, needs_numba)
    return code, made.get("owner"), made.get("address", 0)
