"""The runtime: a device, and the batches of transactions that run on it."""

import contextlib
import ctypes
import importlib.util
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from . import _checkpoints, _native
from ._arguments import Arguments
from ._columns import stream_handle
from ._errors import mistake
from ._outcome import Outcome, WorkOutcome
from ._programs import Program, Transaction
from ._shared import Array, Map, make_array

_MOST = 2**31 - 1


# These stand in for a body that has no work, and does not take the dtype that an empty list gets.
def _no_transaction(row: int) -> int:
    return row


def _no_task(row: int, more: Any) -> None:
    pass


_no_transaction.__module__ = _no_task.__module__ = "txlane_idle"  # A library's function is no body.


def _ordering(*asked: bool) -> int:
    """As native/module.cpp numbers them: 0 for any order, and then in the order of the message."""
    how, *others = [way for way, wanted in enumerate(asked, 1) if wanted] or [0]
    if others:
        raise mistake(
            ValueError, "a batch takes only one of in_order, repeatable, stale and snapshot"
        )
    return how


def _takes_gpu(device: str) -> bool:
    if device not in ("auto", "gpu", "cpu"):
        raise mistake(ValueError, f'device must be "auto", "gpu" or "cpu", not {device!r}')
    if device == "cpu":
        return False
    obstacle = _native.why_no_gpu()
    if not obstacle and importlib.util.find_spec("numba_cuda") is None:
        obstacle = "its compilers are missing; install txlane[cuda]"
        if device == "auto":
            warnings.warn(f"txlane runs on the CPU. There is a GPU, but {obstacle}", stacklevel=3)
    if obstacle and device == "gpu":
        raise _native.Error(f"no GPU can be used: {obstacle}")
    return not obstacle


def _mpi_entry() -> int:
    try:
        join = ctypes.CDLL(str(Path(_native.__file__).with_name("libtxlane_mpi.so"))).txlane_join
    except OSError as error:
        raise _native.Error(f"comm needs a txlane that was built with this MPI: {error}") from None
    return ctypes.cast(join, ctypes.c_void_p).value or 0


class Runtime:
    """A GPU or the CPU's threads. Python's threads may share it; its batches take turns.

    `ranks` spreads the arrays over that many ranks in this process. With `comm`, a communicator of
    mpi4py, each process is a rank; every call is then collective, and raises once it has waited
    `timeout` seconds for another.
    """

    _epoch = 0  # tests set it, to run updates in epochs of this size

    def __init__(
        self,
        device: Literal["auto", "gpu", "cpu"] = "auto",
        *,
        ranks: int = 1,
        max_versions: int = 1,
        max_replicas: int = _MOST,
        comm: Any = None,
        timeout: float = 120,
    ) -> None:
        counts = {"ranks": ranks, "max_versions": max_versions, "max_replicas": max_replicas}
        for name, count in counts.items():
            if not hasattr(count, "__index__") or abs(count) > _MOST:
                raise mistake(ValueError, f"{name} may not be {count!r}")
        if comm is not None and not (hasattr(comm, "py2f") and comm):
            raise mistake(TypeError, f"comm must be a communicator of mpi4py, not {comm!r}")
        if not timeout > 0:
            raise mistake(ValueError, f"timeout must be above 0, not {timeout}")
        join, handle = (0, 0) if comm is None else (_mpi_entry(), comm.py2f())
        on_gpu = _takes_gpu(device)
        self._native = _native.Runtime(
            on_gpu, ranks, max_versions, max_replicas, join, handle, timeout, self._epoch
        )
        self._comm = comm
        self._gpu = _native.current_gpu() if on_gpu else None
        self._architecture = _native.gpu_architecture() if on_gpu else 0
        self.device: Literal["gpu", "cpu"] = "gpu" if on_gpu else "cpu"
        self.device_name: str = self._native.device_name
        self.rank: int = self._native.rank
        self.ranks: int = self._native.ranks

    def array(self, values: Any, dtype: Any = None, *, stream: Any = None) -> Array:
        """Shared objects, copied from NumPy, CuPy, PyTorch, pandas, Arrow or a list."""
        return make_array(self, values, dtype, stream_handle(stream))

    def hash_map(self, key_dtype: Any, value_dtype: Any, entries: Any = None) -> Map:
        """`entries` is a dict, or a pair of columns (keys, values)."""
        return Map(self, False, key_dtype, value_dtype, entries)

    def tree(self, key_dtype: Any, value_dtype: Any, entries: Any = None) -> Map:
        """A map that also has first(), lower_bound(key) and items(first, last) in a body."""
        return Map(self, True, key_dtype, value_dtype, entries)

    def update(
        self,
        body: Callable[..., Any],
        /,
        *arguments: Any,
        in_order: bool = False,
        repeatable: bool = False,
        with_order: bool = False,
        nothrow: bool = False,
        stream: Any = None,
    ) -> Outcome:
        """Runs `body` once for each row of the columns, each time as a transaction.

        txlane's arrays and maps, and scalars, reach it whole; any other argument is a column. If a
        transaction fails the others still complete, and the call then raises, unless `nothrow`.
        """
        how = _ordering(in_order, repeatable)
        return self._run(body, arguments, True, how, with_order, nothrow, stream)

    def read_only(
        self,
        body: Callable[..., Any],
        /,
        *arguments: Any,
        stale: bool = False,
        snapshot: bool = False,
        in_order: bool = False,
        repeatable: bool = False,
        with_order: bool = False,
        nothrow: bool = False,
        stream: Any = None,
    ) -> Outcome:
        """The same for a body that only reads."""
        how = _ordering(in_order, repeatable, stale, snapshot)
        return self._run(body, arguments, False, how, with_order, nothrow, stream)

    def until_empty(
        self,
        body: Callable[..., Any],
        /,
        *arguments: Any,
        in_order: bool = False,
        repeatable: bool = False,
        nothrow: bool = False,
        stream: Any = None,
    ) -> WorkOutcome:
        """An update for each row of the columns, and for each row that a committed one pushes.

        The body has one more parameter, with push(value for each column, priority=0).
        """
        how, on = _ordering(in_order, repeatable), stream_handle(stream)
        given, program, rows = self._prepare(body, arguments, on, True, True)
        done = self._native.run_tasks(program.body, given.words, given.count, rows, how, on)
        outcome = WorkOutcome(done, program.faults)
        if not nothrow:
            self._raise_together(outcome.error)
        return outcome

    def save(
        self,
        path: str | os.PathLike[str],
        objects: Mapping[str, Array | Map] | None = None,
        /,
        **named: Array | Map,
    ) -> None:
        """Stores arrays and maps as of one moment. The file is replaced whole, or not at all."""
        if not isinstance(objects, Mapping | None):
            raise mistake(TypeError, "each object to save needs a name, as in save(path, name=…)")
        every = [_checkpoints.named(*item) for item in [*(objects or {}).items(), *named.items()]]
        _native.save(self._native, os.fsencode(path), every)

    def load(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        dtype: Any = None,
        key_dtype: Any = None,
    ) -> Any:
        """The array or map of this name, or a dict of all. Only C++'s structs need the dtypes."""
        file = _native.Reader(self._native, os.fsencode(path))
        if name is not None:
            return _checkpoints.load(self, file, name, dtype, key_dtype)
        return {one: _checkpoints.load(self, file, one, dtype, key_dtype) for one in file.names()}

    def refresh(self) -> None:
        """After this, stale and snapshot reads see every earlier batch."""
        self._native.refresh()

    def _run(
        self,
        body: Callable[..., Any],
        values: Sequence[Any],
        updating: bool,
        how: int,
        with_order: bool,
        nothrow: bool,
        stream: Any,
    ) -> Outcome:
        on = stream_handle(stream)
        given, program, rows = self._prepare(body, values, on, updating, False)
        done = self._native.run(
            program.body, given.words, given.count, rows, how, bool(with_order), on
        )
        outcome = Outcome(done, self._gpu, given.count, program.result, program.faults)
        if not nothrow:
            self._raise_together(outcome._first_error() if done.failures else None)
        return outcome

    def _prepare(
        self,
        body: Callable[..., Any],
        values: Sequence[Any],
        stream: int | None,
        updating: bool,
        spawns: bool,
    ) -> tuple[Arguments, Program, int]:
        try:
            function = Transaction._of(body)
            given = Arguments(self, *function._bind(values, spawns), stream, spawns)
            how = updating, self.ranks > 1, self._architecture
            try:
                program = function._program(given.kinds, *how)
            except TypeError:
                if not given.guessed or self._comm is not None:
                    raise
                idle = _no_task if spawns else _no_transaction
                return self._prepare(idle, [range(0)], stream, updating, spawns)
            rows = given.packed_rows()
        except Exception as error:
            self._tell_others(error)
            raise
        self._raise_together(None)
        return given, program, rows

    def _tell_others(self, error: Exception) -> None:
        if self._comm is not None:
            with contextlib.suppress(_native.Error):
                self._native.share_problem(str(error))

    def _raise_together(self, error: Exception | None) -> None:
        """Under MPI it raises on every rank if any has an error."""
        if error is not None:
            self._tell_others(error)
            raise error
        if self._comm is not None:
            self._native.share_problem(None)

    def __repr__(self) -> str:
        return f"<txlane.Runtime on {self.device_name}, with {self.ranks} rank(s)>"
