"""The function that the engines call: it loads a body's arguments, and stores what it returns."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.np.numpy_support import as_dtype

from .._code import Signature
from .._layout import (
    MAP_REF_WORDS,
    DType,
    Kind,
    aligned,
    packed_row,
    push_room,
    row_words,
    words_in,
)
from . import places, tasks
from .emitter import Emitter, Value
from .faults import code_for
from .handles import I32, I64, POINTER, ArrayType, Cells, MapType, Part, Spawner, type_of


def argument_type(kind: Kind, signature: Signature) -> Any:
    updating = signature.updating
    if kind.role == "spawner":
        return Spawner(packed_row(signature.kinds), row_words(signature.kinds, signature.on_ranks))
    if kind.role == "array":
        return ArrayType(kind.dtype, kind.ndim, Cells(kind.dtype.itemsize, updating))
    if kind.key is not None:
        return MapType(kind.role == "tree", kind.key, kind.dtype, updating)
    return type_of(kind.dtype, "column")


def result_dtype(kind: Any) -> DType:
    """Raises TypeError, with the cause, for what no column can hold."""
    kind = types.unliteral(kind)
    if isinstance(kind, Part):
        return kind.layout
    if isinstance(kind, types.EnumMember):
        return result_dtype(kind.dtype)
    if isinstance(kind, types.BaseTuple) and len(kind):
        names = getattr(kind, "fields", [f"f{i}" for i in range(len(kind))])
        members = list(zip(names, map(result_dtype, kind), strict=True))
        return np.dtype(members, align=True)
    if isinstance(kind, types.Boolean | types.Integer | types.Float):
        return aligned(as_dtype(kind), "the result")
    if isinstance(kind, types.Optional):
        raise TypeError(
            f"returns {kind.type} on some paths and None on others; get() takes a default"
        )
    raise TypeError(f"returns {kind}, but a result is a number, a row or a tuple of those")


def result_of(arguments: tuple[Any, ...], returned: Any) -> DType | None:
    """A task's result is its pushes, and what its body returns is dropped."""
    if isinstance(spawner := arguments[-1], Spawner):
        words = 1 + push_room(spawner.entry_words) * spawner.entry_words
        return np.dtype([("pushes", np.uint64, (words,))], align=True)
    return None if returned == types.none else result_dtype(returned)


class _EntryEmitter(Emitter):
    def leave(self, kind: type[Exception], message: str) -> None:
        self.builder.ret(code_for(kind, message))


def _load_arguments(
    code: Emitter, signature: Signature, tx: Any, words: Any, row: Any
) -> tuple[list[Any], int]:
    """Also counts the words that `Arguments` has given."""
    builder, loaded, used = code.builder, [], 0
    travelled = packed_row(signature.kinds)

    def take(count: int) -> list[Any]:
        nonlocal used
        used += count
        return code.load_words(words, count, used - count)

    def at(memory: Any, dtype: DType) -> Value:
        return places.fetch(code, places.Place(dtype, "column", memory, []))

    for position, kind in enumerate(signature.kinds):
        its_type = argument_type(kind, signature)
        if kind.role == "array":
            value = code.make(its_type, tx, [*take(2), I64(0), *take(kind.ndim)])
        elif kind.key is not None:
            value = code.make(its_type, tx, take(MAP_REF_WORDS))
        elif kind.role == "scalar":
            value = at(code.spill(take(words_in(kind.dtype.itemsize))), kind.dtype)
        elif kind.role == "spawner":
            break
        elif row_words(signature.kinds, signature.on_ranks):
            value = at(code.at(row, places.member_of(travelled, str(position))[1]), kind.dtype)
        else:
            first, step = take(2)
            number = builder.add(first, builder.mul(code.load_words(row, 1)[0], step))
            value = Value(its_type, number)
            if kind.role == "column":
                value = at(builder.inttoptr(number, POINTER), kind.dtype)
        loaded.append(value.ir)
    return loaded, used


def define(
    module: ir.Module,
    name: str,
    compiled: Any,
    convention: Any,
    signature: Signature,
    result: DType | None,
) -> int:
    """Adds it, as `body_function` of cpp/program.hpp. Returns how many words of arguments it has."""
    about = compiled.fndesc
    entry = ir.Function(module, ir.FunctionType(I32, [POINTER] * 4), name)
    entry.attributes.add("alwaysinline")
    tx, words, row, result_place = entry.args
    builder = ir.IRBuilder(entry.append_basic_block())
    code = _EntryEmitter(compiled.target_context, builder)
    arguments, used = _load_arguments(code, signature, tx, words, row)
    if spawner := next((kind for kind in about.argtypes if isinstance(kind, Spawner)), None):
        spill, key = code.load_words(words, 2, used), code.load_words(row, 1)
        sizes = I64(push_room(spawner.entry_words)), I64(spawner.entry_words)
        task = [*spill, *key, builder.ptrtoint(result_place, I64), *sizes]
        more = tasks.open_list(code, spawner, tx, task)
        arguments.append(more.ir)
        used += len(spill)
    form = convention.get_function_type(about.restype, about.argtypes)
    body = ir.Function(module, form, about.mangled_name)
    status, value = convention.call_function(
        builder, body, about.restype, about.argtypes, arguments
    )
    with builder.if_then(status.is_error, likely=False):
        builder.ret(status.code)
    if spawner:
        tasks.close_list(code, more, task)
    elif result is not None:
        places.pack(code, result_place, result, Value(about.restype, value))
    builder.ret(I32(0))
    return used
