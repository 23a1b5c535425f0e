"""The steps that operations are lowered to: words, numbers, checks and calls of verbs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.np.numpy_support import from_dtype

from .._code import symbol_of
from .._layout import DType, words_in
from .faults import OutOfRange, refuse
from .handles import I8, I32, I64, POINTER, Ours, llvm_type

verbs: dict[str, str] = {}  # by their symbols


class Value(NamedTuple):
    type: Any
    ir: Any


def number_type(dtype: DType) -> ir.Type:
    if dtype.kind == "f":
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(8 * dtype.itemsize)


class Emitter:
    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder
        self.on_gpu = "nvptx" in builder.module.triple

    def leave(self, kind: type[Exception], message: str) -> None:
        convention = self.context.fndesc.call_conv if self.on_gpu else self.context.call_conv
        convention.return_user_exc(self.builder, kind, (message,))

    def require(self, holds: Any, kind: type[Exception], message: str) -> None:
        with self.builder.if_then(self.builder.not_(holds), likely=False):
            self.leave(kind, message)

    def make(self, ours: Ours, pointer: Any, words: Sequence[Any]) -> Value:
        made = self.builder.insert_value(llvm_type(ours)(None), pointer or POINTER(None), 0)
        for i, word in enumerate(words):
            made = self.builder.insert_value(made, word, [1, i])
        return Value(ours, made)

    def pointer(self, of: Value) -> Any:
        found = self.builder.extract_value(of.ir, 0)
        assigned = cgutils.is_not_null(self.builder, found)  # Numba's variables start as zeros.
        self.require(assigned, UnboundLocalError, "a row or an array is used before it is assigned")
        return found

    def words(self, of: Value) -> list[Any]:
        return [self.builder.extract_value(of.ir, [1, i]) for i in range(of.type.words)]

    def at(self, memory: Any, offset: Any, kind: ir.Type = I8) -> Any:
        offset = I64(offset) if isinstance(offset, int) else offset
        byte = self.builder.gep(self.builder.bitcast(memory, POINTER), [offset], inbounds=True)
        return self.builder.bitcast(byte, kind.as_pointer())

    def load_words(self, memory: Any, count: int, first: int = 0) -> list[Any]:
        return [self.builder.load(self.at(memory, 8 * (first + i), I64)) for i in range(count)]

    def store_words(self, memory: Any, words: Sequence[Any], first: int = 0) -> None:
        for i, word in enumerate(words):
            self.builder.store(word, self.at(memory, 8 * (first + i), I64))

    def spill(self, words: Sequence[Any]) -> Any:
        memory = cgutils.alloca_once(self.builder, ir.ArrayType(I64, max(len(words), 1)))
        self.store_words(memory, words)
        return self.builder.bitcast(memory, POINTER)

    def scratch(self, size: int) -> Any:
        return self.spill([I64(0)] * words_in(size))

    def verb(self, name: str, tx: Any, place: Sequence[Any], value: Any) -> Any:
        """Returns its answer. A CPU thread whose attempt has ended leaves the body here."""
        verbs[symbol_of(name)] = name
        form = ir.FunctionType(I32, [POINTER] * 3)
        function = cgutils.get_or_insert_function(self.builder.module, form, symbol_of(name))
        answer = self.builder.call(function, [tx, self.spill(place), value])
        if not self.on_gpu:
            going = self.builder.icmp_signed(">=", answer, I32(0))
            self.require(going, RuntimeError, "the attempt has ended")
        return self.builder.icmp_signed(">", answer, I32(0))

    def plain(self, value: Value) -> Value:
        """Without its literal, its enumeration, or the chance of None, which raises. A tuple stays."""
        kind = types.unliteral(value.type)
        # Numba's cast of a literal boolean needs a library, which the entry lacks.
        if isinstance(value.type, types.BooleanLiteral):
            return Value(kind, ir.IntType(1)(value.type.literal_value))
        if isinstance(kind, types.BaseTuple):
            return value
        if isinstance(kind, types.Optional):
            return self.plain(Value(kind.type, self.cast(value, kind.type)))
        if isinstance(kind, types.EnumMember):
            return Value(kind.dtype, value.ir)
        return Value(kind, self.cast(value, kind))

    def cast(self, value: Value, to: types.Type) -> Any:
        return self.context.cast(self.builder, value.ir, value.type, to)

    def items(self, value: Value) -> list[Value]:
        """Of a tuple."""
        return [
            Value(kind, self.builder.extract_value(value.ir, i))
            for i, kind in enumerate(value.type)
        ]

    def index(self, given: Value, length: Any) -> Any:
        """A negative index counts from the end."""
        given = self.plain(given)
        if not isinstance(given.type, types.Integer):
            raise refuse(f"an index must be an integer, not {given.type}")
        index = self.cast(given, types.int64 if given.type.signed else types.uint64)
        if given.type.signed:
            negative = self.builder.icmp_signed("<", index, I64(0))
            index = self.builder.select(negative, self.builder.add(index, length), index)
        inside = self.builder.icmp_unsigned("<", index, length)
        self.require(inside, OutOfRange, "index out of range")
        return index

    def load_number(self, memory: Any, dtype: DType) -> Value:
        number = self.builder.load(self.at(memory, 0, number_type(dtype)))
        if dtype.kind == "b":
            number = self.builder.icmp_unsigned("!=", number, I8(0))
        return Value(from_dtype(dtype), number)

    def store_number(self, memory: Any, dtype: DType, given: Value) -> Any:
        """Returns whether it fits."""
        builder = self.builder
        if not isinstance(given.type, types.Boolean | types.Integer | types.Float):
            raise refuse(f"{given.type} cannot be stored as {dtype}")
        fits = cgutils.true_bit
        if dtype.kind == "f":
            number = self.cast(given, from_dtype(dtype))
            if isinstance(given.type, types.Float) and given.type.bitwidth > 8 * dtype.itemsize:
                wide = builder.fpext(number, given.ir.type)
                finite = builder.fcmp_ordered("ord", builder.fsub(wide, wide), wide)
                fits = builder.or_(finite, builder.fcmp_unordered("==", wide, given.ir))
        elif isinstance(given.type, types.Float):
            raise refuse(
                f"storing a {given.type} as {dtype} would truncate it; use int() or round()"
            )
        else:
            signed = getattr(given.type, "signed", False)
            wide = self.cast(given, types.int64 if signed else types.uint64)
            bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize - (dtype.kind == "i")
            if signed:
                least = -(1 << bits) if dtype.kind == "i" else 0
                fits = builder.and_(
                    builder.icmp_signed(">=", wide, I64(least)),
                    builder.icmp_signed("<=", wide, I64((1 << min(bits, 63)) - 1)),
                )
            else:
                fits = builder.icmp_unsigned("<=", wide, I64((1 << bits) - 1))
            number = builder.trunc(wide, number_type(dtype))
        builder.store(number, self.at(memory, 0, number_type(dtype)))
        return fits
