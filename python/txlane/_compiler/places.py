"""Where an index or a member's name leads, and loads and stores there."""

from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types

from .._layout import DType, fields, words_in
from .emitter import Emitter, Value, number_type
from .faults import refuse
from .handles import I64, POINTER, ArrayType, Cells, Part, Row, Vector, type_of
from .unrolling import mark_index


class Place(NamedTuple):
    """`home` is as a Part's. A shared place's pointer is the transaction, and any other's its own."""

    dtype: DType
    home: Cells | str
    pointer: Any
    words: list[Any]

    def is_whole(self) -> bool:
        return isinstance(self.home, Cells) and self.dtype.itemsize == self.home.object_size

    def for_verb(self) -> list[Any]:
        """As `array_place` in cpp/verbs.hpp."""
        assert isinstance(self.home, Cells)
        *where, offset = self.words
        return [*where, I64(self.home.object_size), offset, I64(self.dtype.itemsize)]


def member_of(row: DType, key: str | int) -> tuple[DType, int]:
    members = list(fields(row))
    for i, (name, dtype, offset) in enumerate(members):
        if key in (name, i, i - len(members)):
            return dtype, offset
    raise refuse(f"the row has no member {key!r}; it has {', '.join(row.names or ())}", KeyError)


def item_type(of: Any, key: Any) -> Any:
    """Of `of[key]`; None if the key has yet to be typed as a constant."""
    if isinstance(key, types.BaseTuple):
        for part in key:
            of = item_type(of, part)
        return of
    if isinstance(key, types.SliceType):
        raise refuse("a body cannot slice an array or a row; loop over the indices")
    if isinstance(of, Row):
        if not isinstance(key, types.StringLiteral | types.IntegerLiteral):
            raise refuse("a row's member is chosen by a constant name")
        return type_of(member_of(of.layout, key.literal_value)[0], of.home)
    if isinstance(of, ArrayType) and isinstance(key, types.StringLiteral):
        dtype, offset = member_of(of.element, key.literal_value)
        return ArrayType(dtype, of.ndim, of.cells, of.offset + offset)
    if not isinstance(of, ArrayType | Vector):
        raise refuse("too many indices", IndexError)
    return of.item


def place_of(code: Emitter, part: Value) -> Place:
    if part.type.home == "copy":
        return Place(part.type.layout, "copy", code.spill(code.words(part)), [])
    return Place(part.type.layout, part.type.home, code.pointer(part), code.words(part))


def _inside(code: Emitter, place: Place, dtype: DType, offset: Any) -> Place:
    if isinstance(place.home, Cells):
        *where, start = place.words
        return place._replace(dtype=dtype, words=[*where, code.builder.add(start, offset)])
    return place._replace(dtype=dtype, pointer=code.at(place.pointer, offset))


def locate(code: Emitter, of: Value, key: Value) -> Place | Value:
    """A part of an array that is itself an array has no place, and is returned as a value."""
    builder = code.builder
    if isinstance(key.type, types.BaseTuple):
        *first, last = code.items(key)
        for part in first:
            of = fetch(code, locate(code, of, part))
        return locate(code, of, last)
    if isinstance(of.type, Row):
        dtype, offset = member_of(of.type.layout, key.type.literal_value)
        return _inside(code, place_of(code, of), dtype, I64(offset))
    if isinstance(of.type, Vector):
        index = code.index(key, I64(of.type.layout.shape[0]))
        if code.on_gpu and not isinstance(of.type.home, Cells):
            index = mark_index(builder, index)
        step = I64(of.type.element.itemsize)
        return _inside(code, place_of(code, of), of.type.element, builder.mul(index, step))
    if isinstance(key.type, types.StringLiteral):
        return Value(item_type(of.type, key.type), of.ir)
    cell, token, first, length, *inner = code.words(of)
    index = code.index(key, length)
    for size in inner:
        index = builder.mul(index, size)
    index = builder.add(first, index)
    if inner:
        return code.make(of.type.item, code.pointer(of), [cell, token, index, *inner])
    where = [cell, token, index, I64(of.type.offset)]
    return Place(of.type.element, of.type.cells, code.pointer(of), where)


def _access(code: Emitter, place: Place, doing: str, memory: Any) -> None:
    words = words_in(place.dtype.itemsize)
    typed = place.is_whole() and (words == 1 or code.on_gpu)
    verb = f"{doing}_object<{words}>" if typed else f"{doing}_member"
    code.verb(verb, place.pointer, place.for_verb(), memory)


def bytes_at(code: Emitter, place: Place, doing: str = "read") -> Any:
    if not isinstance(place.home, Cells):
        return place.pointer
    memory = code.scratch(place.dtype.itemsize)
    _access(code, place, doing, memory)
    return memory


def _copy(code: Emitter, to: Any, source: Any, dtype: DType) -> None:
    piece = number_type(np.dtype(f"u{dtype.alignment}"))
    for offset in range(0, dtype.itemsize, dtype.alignment):
        item = code.builder.load(code.at(source, offset, piece))
        code.builder.store(item, code.at(to, offset, piece))


def copy_of(code: Emitter, memory: Any, dtype: DType) -> Value:
    """A number, or a row or a vector that no later write changes."""
    if dtype.kind != "V":
        return code.load_number(memory, dtype)
    whole = code.scratch(dtype.itemsize)
    _copy(code, whole, memory, dtype)
    return code.make(type_of(dtype, "copy"), None, code.load_words(whole, words_in(dtype.itemsize)))


def fetch(code: Emitter, place: Place | Value) -> Value:
    """A number is read. A row or a vector stays where it is, as NumPy's do."""
    if isinstance(place, Value):
        return place
    if place.dtype.kind != "V" or place.home == "copy":
        return copy_of(code, bytes_at(code, place), place.dtype)
    pointer = code.builder.bitcast(place.pointer, POINTER)
    return code.make(type_of(place.dtype, place.home), pointer, place.words[:4])


def _members(dtype: DType) -> list[tuple[DType, int]]:
    if dtype.subdtype:
        element = np.dtype((dtype.base, dtype.shape[1:]))
        return [(element, i * element.itemsize) for i in range(dtype.shape[0])]
    return [(member, offset) for _, member, offset in fields(dtype)]


def pack(code: Emitter, memory: Any, dtype: DType, given: Value) -> Any:
    """Stores a number, a tuple, a row or a vector as this dtype. Returns whether it fits."""
    given = code.plain(given)
    if dtype.kind != "V":
        return code.store_number(memory, dtype, given)
    if isinstance(given.type, Part):
        source, layout = bytes_at(code, place_of(code, given)), given.type.layout
        if layout == dtype:
            _copy(code, memory, source, dtype)
            return cgutils.true_bit
        items = [copy_of(code, code.at(source, at), member) for member, at in _members(layout)]
        names = layout.names
    elif isinstance(given.type, types.BaseTuple):
        items, names = code.items(given), getattr(given.type, "fields", None)
    else:
        raise refuse(f"{given.type} cannot be stored as {dtype}; give a tuple or a row")
    if len(items) != len(_members(dtype)):
        raise refuse(f"{len(items)} values cannot be stored as {dtype}")
    if names and dtype.names and set(names) == set(dtype.names):
        items = [items[names.index(name)] for name in dtype.names]
    fits = cgutils.true_bit
    for item, (member, offset) in zip(items, _members(dtype), strict=True):
        fits = code.builder.and_(fits, pack(code, code.at(memory, offset), member, item))
    return fits


def packed(code: Emitter, dtype: DType, given: Value, size: int = 0) -> Any:
    """In memory of at least this size. A value that does not fit raises."""
    memory = code.scratch(max(size, dtype.itemsize))
    fits = pack(code, memory, dtype, given)
    code.require(fits, OverflowError, f"the value does not fit {dtype}")
    return memory


def writable(place: Place | Value) -> Place:
    if isinstance(place, Value):
        raise refuse("a body writes one object at a time, and this is an array of them")
    if place.home == "column":
        raise refuse("a column is a batch's input, and cannot be written; make it with rt.array()")
    if not isinstance(place.home, Cells):
        raise refuse("this is a copy, and cannot be changed; make another with txlane.replaced()")
    require_update(place.home.writable)
    return place


def require_update(updating: bool) -> None:
    if not updating:
        raise refuse("a read-only body cannot write; run it with update()")


def store(code: Emitter, at: Place | Value, given: Value) -> None:
    place = writable(at)
    _access(code, place, "write", packed(code, place.dtype, given))
