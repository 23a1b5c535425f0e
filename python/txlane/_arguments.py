"""A call's arguments, as the words and the inputs of a batch."""

import functools
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._columns import OnGpu, address_of, take_in
from ._errors import mistake
from ._layout import SPAWNER, WORD, DType, Kind, NDArray, aligned, packed_row, row_words, words_in
from ._shared import Shared

if TYPE_CHECKING:
    from ._runtime import Runtime

_two_words = struct.Struct("qq").pack
_RANGE = Kind("range", np.dtype(np.int64))


@functools.lru_cache(maxsize=1024)
def _kind(role: Any, dtype: DType, shape: tuple[int, ...], what: str) -> Kind:
    return Kind(role, np.dtype((aligned(dtype, what), shape)))


class Arguments:
    """On one rank a column gives its address and its stride. Ranks and tasks need packed rows."""

    def __init__(
        self,
        runtime: "Runtime",
        names: Sequence[str],
        values: Sequence[Any],
        stream: int | None,
        spawns: bool,
    ) -> None:
        self._runtime, self._stream = runtime, stream
        self._kept: list[object] = []
        self._lengths: dict[str, int] = {}
        self._travelling: list[Any] = []
        self.guessed = False  # the dtype of an empty list
        self._packs = runtime.ranks > 1 or spawns
        taken = [self._take(name, value) for name, value in zip(names, values, strict=True)]
        if spawns:
            taken.append((SPAWNER, bytes(2 * WORD)))
        self.kinds = tuple(kind for kind, _ in taken)
        self.words = b"".join(words for _, words in taken)
        lengths = set(self._lengths.values())
        if not lengths:
            raise mistake(
                TypeError,
                "a batch has a transaction for each row of its columns, and no argument is one; "
                "for n transactions pass range(n)",
            )
        if len(lengths) > 1:
            each = ", ".join(f"{name} has {rows}" for name, rows in self._lengths.items())
            raise mistake(ValueError, f"the columns differ in their number of rows: {each}")
        self.count = lengths.pop()

    def _take(self, name: str, value: Any) -> tuple[Kind, bytes]:
        if isinstance(value, Shared):
            if value.runtime is not self._runtime:
                raise mistake(ValueError, f"{name} belongs to another runtime")
            handle = value._handle
            self._kept.append(handle)
            return handle.kind, handle.words
        if isinstance(value, list | tuple) and not value:
            value, self.guessed = range(0), True  # NumPy would make it one of floats
        if isinstance(value, range):
            return self._range(name, value)
        found = take_in(value, self._stream, name)
        if isinstance(found, OnGpu):
            kind = _kind("column", found.dtype, found.shape[1:], name)
            usable = found.gpu == self._runtime._gpu and found.shape and found.is_dense(1)
            if usable and not self._packs:
                self._kept.append(found)
                self._lengths[name] = found.shape[0]
                return kind, _two_words(found.address, found.strides[0])
            found = found.to_numpy(self._stream)
        if found.dtype == object and isinstance(value, int):
            raise mistake(OverflowError, f"{name} is {value}, which does not fit 64 bits")
        if found.ndim == 0:
            kind = _kind("scalar", found.dtype, (), name)
            raw = found.astype(kind.dtype).tobytes()
            return kind, raw.ljust(WORD * words_in(len(raw)), b"\0")
        return self._host_column(name, found)

    def _range(self, name: str, numbers: range) -> tuple[Kind, bytes]:
        if not all(-(1 << 63) <= n < 1 << 63 for n in (numbers.start, numbers.stop, numbers.step)):
            raise mistake(OverflowError, f"{name} is {numbers}, which does not fit int64")
        self._lengths[name] = len(numbers)
        if self._packs:
            self._travelling.append(numbers.start + numbers.step * np.arange(len(numbers)))
            return _RANGE, b""
        return _RANGE, _two_words(numbers.start, numbers.step)

    def _host_column(self, name: str, values: NDArray) -> tuple[Kind, bytes]:
        kind = _kind("column", values.dtype, values.shape[1:], name)
        self._lengths[name] = len(values)
        if self._packs:
            self._travelling.append(values)
            return kind, b""
        on_cpu = self._runtime._gpu is None
        usable = values.flags.c_contiguous or (on_cpu and values.ndim == 1)
        if not (usable and values.flags.aligned and values.dtype == kind.dtype.base):
            values = np.array(values, kind.dtype.base, order="C")
        if on_cpu:
            self._kept.append(values)
            return kind, _two_words(address_of(values), values.strides[0])
        copy = self._runtime._native.upload(address_of(values), values.nbytes)
        self._kept.append(copy)
        return kind, _two_words(copy.address, kind.dtype.itemsize)

    def packed_rows(self) -> int:
        """Their address, or 0 if the columns stay where they are."""
        if not self._packs:
            return 0
        row = packed_row(self.kinds)
        memory = np.zeros((self.count, row_words(self.kinds, self._runtime.ranks > 1)), np.uint64)
        rows: NDArray = np.ndarray(self.count, row, memory, 0, (WORD * memory.shape[1],))
        numbers = np.arange(self.count) + (self._runtime.rank << _native.rank_shift)
        for name, values in zip(row.names or (), [numbers, *self._travelling], strict=True):
            rows[name] = values
        if SPAWNER in self.kinds:
            memory = memory[:, 1:].copy()
        self._kept.append(memory)
        return address_of(memory)
