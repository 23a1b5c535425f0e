"""A user's function, and the programs that are compiled from it."""

import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, ClassVar, Generic, NamedTuple, ParamSpec, TypeVar

import numpy as np

from . import _cache, _native, _source
from ._code import Code, Signature
from ._errors import Fault, mistake
from ._layout import WORD, DType, Kind, row_words

P = ParamSpec("P")
R = TypeVar("R")


class Program(NamedTuple):
    body: _native.Body
    result: DType | None
    faults: dict[int, Fault]
    owner: object  # of a CPU's code


def _check_travel(what: str, size: int) -> None:
    most = WORD * _native.most_travelling_words
    if size > most:
        raise mistake(ValueError, f"on several ranks {what} may have {most} bytes, not {size}")


def _build(function: FunctionType, signature: Signature) -> Program:
    on_gpu = signature.architecture != 0
    if not on_gpu:
        from . import _cpu
    digest = _source.digest(function)
    key = digest, signature, None if on_gpu else _cpu.prepare()
    stored = _cache.load(key) if digest else None
    if stored:
        code = Code.from_bytes(stored)
        owner, address = (None, 0) if on_gpu else _cpu.load(code)
    else:
        from ._compiler import compile_body

        code, owner, address = compile_body(function, signature)
        if digest and code.binary:
            _cache.store(key, code.to_bytes())

    result_size = 0 if code.result is None else code.result.itemsize
    input_words = row_words(signature.kinds, signature.on_ranks)
    if signature.on_ranks:
        _check_travel("a padded row of the columns", WORD * input_words)
        _check_travel("a result, or two pushed tasks,", result_size)
    if on_gpu:
        from . import _gpu

        link = functools.partial(_gpu.kernel, code, signature, input_words, result_size)
        body = _native.gpu_body(input_words, result_size, signature.updating, link)
    else:
        body = _native.cpu_body(input_words, result_size, signature.updating, address)
    return Program(body, code.result, code.faults, owner)


def _with_members(value: Any) -> Any:
    """A view of NumPy's rows in which `row.name` works, as it does in a body."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        return value.view(np.recarray)
    if isinstance(value, np.void) and value.dtype.names:
        return np.asarray(value).view(np.recarray)[()]
    return value


class Transaction(Generic[P, R]):
    """A body. It is compiled when a batch first runs it; calling it runs it as plain Python."""

    _compiling = threading.RLock()
    _undecorated: ClassVar[weakref.WeakKeyDictionary[Any, Any]] = weakref.WeakKeyDictionary()

    def __init__(self, function: Callable[P, R]) -> None:
        plain = _source.helper_in(function)
        if plain is None:
            raise mistake(TypeError, f"a body must be a Python function, not {function!r}")
        self.py_func = plain
        functools.update_wrapper(self, plain)
        self._signature = inspect.signature(plain, follow_wrapped=False)
        self._names = tuple(self._signature.parameters)
        if any(one.kind > one.POSITIONAL_OR_KEYWORD for one in self._signature.parameters.values()):
            raise mistake(TypeError, f"{plain.__name__} may have only positional parameters")
        self._programs: dict[tuple[Any, ...], Program] = {}

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> R:
        by_name = {name: _with_members(value) for name, value in named.items()}
        result: R = self.py_func(*map(_with_members, arguments), **by_name)
        return result

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    @classmethod
    def _of(cls, body: Callable[..., Any]) -> "Transaction[..., Any]":
        if isinstance(body, Transaction):
            return body
        made: Transaction[..., Any] = Transaction(body)
        made._programs = cls._undecorated.setdefault(made.py_func, made._programs)
        return made

    def _bind(self, values: Sequence[Any], spawns: bool) -> tuple[Sequence[str], Sequence[Any]]:
        """A spawner is the last parameter, and is not among the values."""
        names = self._names[:-1] if spawns else self._names
        if len(values) != len(names):
            try:
                parameters = [self._signature.parameters[name] for name in names]
                bound = inspect.Signature(parameters).bind(*values)
            except TypeError as error:
                call = f"{self.py_func.__name__}({', '.join(self._names)})"
                hint = "; its last parameter is for the spawner" * spawns
                raise mistake(TypeError, f"{call}: {error}{hint}") from None
            bound.apply_defaults()
            values = bound.args
        return names, values

    def _program(
        self, kinds: tuple[Kind, ...], updating: bool, on_ranks: bool, architecture: int
    ) -> Program:
        key = kinds, updating, on_ranks, architecture
        if (program := self._programs.get(key)) is None:
            with self._compiling:
                program = self._programs.get(key) or _build(self.py_func, Signature(*key))
                self._programs[key] = program
        return program


def transaction(function: Callable[P, R]) -> Transaction[P, R]:
    """Marks a function as a body for `Runtime.update` and `Runtime.read_only`."""
    return Transaction(function)
