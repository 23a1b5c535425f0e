"""What a body can do with arrays, rows and vectors."""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr, signature

from .. import _verbs
from . import places
from .emitter import Emitter, Value
from .faults import refuse
from .handles import I64, ArrayType, Cells, Ours, Part, Row, Vector, type_of
from .registry import Typed, function, method, methods


@function(operator.getitem, ArrayType, Part)
def getitem(of: Any, key: Any) -> Typed:
    return places.item_type(of, key), lambda code, *at: places.fetch(code, places.locate(code, *at))


@function(operator.setitem, ArrayType, Part)
def setitem(of: Any, key: Any, value: Any) -> Typed:
    places.item_type(of, key)
    return types.none, lambda code, of, key, to: places.store(
        code, places.locate(code, of, key), to
    )


@lower_builtin(operator.is_, Ours, Ours)
def _is(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    """Whether both are views of one place, or equal copies."""
    if call.args[0] != call.args[1]:
        return cgutils.false_bit
    code = Emitter(context, builder)
    first, second = (
        [builder.extract_value(one.ir, 0), *code.words(one)]
        for one in map(Value, call.args, arguments)
    )
    same = cgutils.true_bit
    for pair in zip(first, second, strict=True):
        same = builder.and_(same, builder.icmp_unsigned("==", *pair))
    return same


def shape_of(code: Emitter, of: Value) -> list[Any]:
    if isinstance(of.type, ArrayType):
        return code.words(of)[3:]
    return [I64(size) for size in of.type.layout.shape]


@function(len, ArrayType, Vector)
def length(of: Any) -> Typed:
    return types.int64, lambda code, of: Value(types.int64, shape_of(code, of)[0])


@method(Part, "copy")
def copy(part: Part) -> Typed:
    def emit(code: Emitter, of: Value) -> Value:
        return places.copy_of(code, places.bytes_at(code, places.place_of(code, of)), part.layout)

    return type_of(part.layout, "copy"), emit


@function(_verbs.replaced, Part)
def replaced(part: Part, key: Any, value: Any) -> Typed:
    def emit(code: Emitter, of: Value, key: Value, value: Value) -> Value:
        memory = places.packed(code, part.layout, of)
        draft = places.fetch(code, places.Place(part.layout, "column", memory, []))
        place = places.locate(code, draft, key)
        assert isinstance(place, places.Place)
        fits = places.pack(code, place.pointer, place.dtype, value)
        code.require(fits, OverflowError, f"the value does not fit {place.dtype}")
        return places.copy_of(code, memory, part.layout)

    places.item_type(part, key)
    return type_of(part.layout, "copy"), emit


def _commuting(verb: Any) -> None:
    @function(verb, ArrayType, Part)
    def define(objects: Any, key: Any, by: Any) -> Typed:
        number = places.item_type(objects, key)
        if not isinstance(number, types.Integer | types.Float):
            raise refuse(f"{verb.__name__}() takes an integer or a float, not {number}")
        result = {_verbs.add: types.none, _verbs.fetch_add: number}.get(verb, types.boolean)

        def emit(code: Emitter, objects: Value, key: Value, by: Value) -> Value | None:
            place = places.writable(places.locate(code, objects, key))
            memory = places.packed(code, place.dtype, by)
            name = f"{verb.__name__}<{place.dtype.name},{str(place.is_whole()).lower()}>"
            enough = code.verb(name, place.pointer, place.for_verb(), memory)
            if verb is _verbs.fetch_add:
                return code.load_number(memory, place.dtype)
            return None if verb is _verbs.add else Value(result, enough)

        return result, emit


for _verb in (_verbs.add, _verbs.fetch_add, _verbs.try_subtract):
    _commuting(_verb)


@function(_verbs.peek, ArrayType, Part)
def peek(objects: Any, key: Any) -> Typed:
    item = places.item_type(objects, key)
    if isinstance(item, ArrayType):
        raise refuse("peek() takes the index of one object")

    def emit(code: Emitter, objects: Value, key: Value) -> Value:
        place = places.locate(code, objects, key)
        assert isinstance(place, places.Place)
        return places.copy_of(code, places.bytes_at(code, place, "peek"), place.dtype)

    return type_of(item.layout, "copy") if isinstance(item, Part) else item, emit


@function(_verbs.prefetch, ArrayType)
def prefetch(objects: Any, key: Any) -> Typed:
    def emit(code: Emitter, objects: Value, key: Value) -> None:
        place = places.locate(code, objects, key)
        if not isinstance(place, places.Place) or not isinstance(place.home, Cells):
            raise refuse("prefetch() takes the index of one object")
        code.verb("prefetch_object", place.pointer, place.for_verb(), code.scratch(0))

    places.item_type(objects, key)
    return types.none, emit


@function(_verbs.cancel)
def cancel() -> Typed:
    """A GPU thread has nowhere else to keep its transaction than in the values that it passes."""

    def emit(code: Emitter) -> None:
        about = code.context.fndesc
        convention = about.call_conv if code.on_gpu else code.context.call_conv
        given = convention.decode_arguments(code.builder, about.argtypes, code.builder.function)
        for kind, value in zip(about.argtypes, given, strict=True):
            if isinstance(kind, Ours) and kind.is_shared:
                code.verb("cancel", code.pointer(Value(kind, value)), [], code.scratch(0))
                return
        raise refuse("a function that calls cancel() must have an array or a map as an argument")

    return types.none, emit


def _members(of: Ours) -> tuple[str, ...]:
    if isinstance(of, Row | ArrayType):
        return (of.layout if isinstance(of, Row) else of.element).names or ()
    return ()


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Ours

    def generic_resolve(self, of: Ours, name: str) -> Any:
        if name in _members(of):
            return places.item_type(of, types.literal(name))
        if isinstance(of, ArrayType | Vector) and name in ("shape", "size"):
            ndim = of.ndim if isinstance(of, ArrayType) else of.layout.ndim
            return types.UniTuple(types.int64, ndim) if name == "shape" else types.int64
        for (owner, its_name), template in methods.items():
            if name == its_name and isinstance(of, owner):
                return types.BoundFunction(template, of)
        raise refuse(f"{of} has no attribute {name!r} in a body", AttributeError)


def _member(code: Emitter, of: Value, name: str) -> places.Place | Value:
    return places.locate(code, of, Value(types.literal(name), None))


def _get_attribute(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    code, of = Emitter(context, builder), Value(kind, value)
    if name in _members(kind):
        return places.fetch(code, _member(code, of, name)).ir
    shape = shape_of(code, of)
    if name == "shape":
        return context.make_tuple(builder, types.UniTuple(types.int64, len(shape)), shape)
    size = I64(1)
    for one in shape:
        size = builder.mul(size, one)
    return size


def _set_attribute(context: Any, builder: Any, call: Any, arguments: Any, name: str) -> None:
    code = Emitter(context, builder)
    of, value = map(Value, call.args, arguments)
    places.store(code, _member(code, of, name), value)


for _kind in (ArrayType, Row, Vector):
    lower_getattr_generic(_kind)(_get_attribute)
lower_setattr_generic(Row)(_set_attribute)


def keep_assigned_types(typing: Any) -> None:
    """Numba would cast the value of `row.member = value` to the member's type, and so truncate."""
    usual = typing.resolve_setattr

    def resolve(target: Any, name: str, value: Any) -> Any:
        if not isinstance(target, Row):
            return usual(target, name, value)
        places.member_of(target.layout, name)
        return signature(types.none, target, value)

    typing.resolve_setattr = resolve
