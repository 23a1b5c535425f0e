"""A copy of a body whose helpers, and theirs, are compiled for the same target."""

import builtins
import inspect
import math
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

from .. import _source
from .._errors import Line, mistake
from .._shared import Shared


class Binder:
    def __init__(
        self, jit: Callable[[FunctionType], Any], typing: Any, stand_ins: dict[Any, Any]
    ) -> None:
        """`stand_ins` has a function for each of math's that this target gets wrong."""
        self._jit, self._typing, self._stand_ins = jit, typing, stand_ins
        self._made: dict[Any, Any] = {}

    def dispatcher(self, function: FunctionType) -> Any:
        if function in self._made:
            return self._made[function]
        code = function.__code__
        if inspect.isgeneratorfunction(function):
            where = Line(code.co_filename, code.co_firstlineno)
            raise mistake(TypeError, f"{function.__name__} yields, which a body cannot\n{where}")
        known = {"__name__": function.__module__, "__builtins__": vars(builtins)}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, known, function.__name__, function.__defaults__, cells)
        copy.__qualname__, copy.__kwdefaults__ = function.__qualname__, function.__kwdefaults__
        self._made[function] = made = self._jit(copy)
        for name, value in _source.globals_of(function).items():
            known[name] = self._bound(name, value, function)
        for name, cell, old in zip(
            code.co_freevars, cells, function.__closure__ or (), strict=True
        ):
            cell.cell_contents = self._bound(name, old.cell_contents, function)
        return made

    def _bound(self, name: str, value: Any, user: FunctionType) -> Any:
        if isinstance(value, Shared):
            where = Line(user.__code__.co_filename, user.__code__.co_firstlineno)
            raise mistake(
                TypeError,
                f"{user.__name__} uses {name} from outside; pass it as an argument\n{where}",
            )
        if inspect.isbuiltin(value) and value in self._stand_ins:
            return self._stand_ins[value]
        if value is math or _source.is_users_module(value):
            if (value, user) not in self._made:
                self._made[value, user] = copy = ModuleType(value.__name__)
                for used in _source.names_in(user):
                    if used in vars(value) and not isinstance(vars(value)[used], Shared):
                        setattr(copy, used, self._bound(used, vars(value)[used], user))
            return self._made[value, user]
        helper = _source.helper_in(value)
        # A plain function may only be the name of what numba.extending.overload has defined.
        if helper is None or (helper is value and self._is_overloaded(helper)):
            return value
        return self.dispatcher(helper)

    def _is_overloaded(self, function: FunctionType) -> bool:
        self._typing.refresh()
        return self._typing._lookup_global(function) is not None
