"""Numba's rules would turn a uint64 into a float, or a negative number, beside a plain integer."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any
from unittest import mock

from llvmlite import ir
from numba.core import types
from numba.core.extending import lower_builtin, lower_cast, models, register_model, type_callable

from .. import _source

_DIVISIONS = {operator.mod, operator.imod, operator.floordiv, operator.ifloordiv, divmod}
_NAMES = "add sub mul and or xor iadd isub imul iand ior ixor"
_OPERATIONS = {min, max, *_DIVISIONS, *(getattr(operator, f"__{one}__") for one in _NAMES.split())}


_COMPARISONS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}


class _Int128(types.Type):
    """It holds any integer, for comparisons alone."""


_INT128 = _Int128("int128")


@register_model(_Int128)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(128))


@lower_cast(types.Integer, _Int128)
def _widen(context: Any, builder: Any, kind: Any, to: Any, value: Any) -> Any:
    plain = context.cast(builder, value, kind, types.unliteral(kind))
    return (builder.sext if kind.signed else builder.zext)(plain, ir.IntType(128))


def _define_for_int128(operation: Any, symbol: str) -> None:
    @type_callable(operation)
    def define(context: Any) -> Any:
        return lambda left, right: types.boolean if left == right == _INT128 else None

    @lower_builtin(operation, _INT128, _INT128)
    def lower(context: Any, builder: Any, call: Any, both: Any) -> Any:
        return builder.icmp_signed(symbol, *both)


for _comparison in _COMPARISONS.items():
    _define_for_int128(*_comparison)


def _is_natural(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and (
        not kind.signed or getattr(kind, "literal_value", -1) >= 0
    )


def _stays_unsigned(operation: Any, kinds: tuple[Any, ...]) -> bool:
    if operation not in _OPERATIONS:
        return False
    divides = operation in _DIVISIONS and isinstance(kinds[-1], types.Integer)
    return all(map(_is_natural, kinds[:-1] if divides else kinds))


@contextlib.contextmanager
def keeping_uint64_exact(typing: Any) -> Iterator[None]:
    """For users' functions alone: Numba's own rely on its rules."""
    usual_unify, usual_resolve = typing.unify_pairs, typing.resolve_function_type

    def in_users_code() -> bool:
        return bool(typing.callstack and _source.helper_in(typing.callstack[0].func_id.func))

    def unify(*both: Any) -> Any:
        found = usual_unify(*both)
        integers = all(isinstance(one, types.Integer) for one in both)
        if found == types.float64 and integers and in_users_code():
            return types.uint64 if all(map(_is_natural, both)) else types.int64
        return found

    def resolve(function: Any, kinds: tuple[Any, ...], named: Any) -> Any:
        operation = getattr(function, "typing_key", None)
        if types.uint64 not in kinds or not in_users_code():
            return usual_resolve(function, kinds, named)
        if operation in _COMPARISONS and all(isinstance(one, types.Integer) for one in kinds):
            kinds = (types.uint64 if all(map(_is_natural, kinds)) else _INT128,) * len(kinds)
        elif _stays_unsigned(operation, kinds):
            kinds = (types.uint64,) * len(kinds)
        return usual_resolve(function, kinds, named)

    with mock.patch.multiple(typing, unify_pairs=unify, resolve_function_type=resolve):
        yield
