"""Arrays and maps of shared objects, as the host owns them."""

import math
import operator
import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._columns import Column, OnGpu, address_of, stream_handle, take_in, to_host
from ._errors import mistake
from ._layout import (
    WORD,
    DType,
    Kind,
    MapShape,
    NDArray,
    aligned,
    converted,
    decode_keys,
    encode_keys,
)

if TYPE_CHECKING:
    from ._runtime import Runtime


class Handle(NamedTuple):
    """What a batch takes from an argument. It keeps `owner` alive while it runs."""

    owner: Any
    kind: Kind
    words: bytes


class Shared:
    """What reaches a body whole."""

    runtime: "Runtime"
    _handle: Handle

    @property
    def id(self) -> int:
        """As `Statistics.most_conflicts` names it."""
        return int(self._handle.owner.id())

    def __reduce__(self) -> Any:
        raise mistake(TypeError, "an array or a map cannot be pickled or copied; use to_numpy()")


def _count(value: int, what: str) -> int:
    if not 0 <= operator.index(value) < 1 << 63:
        raise mistake(ValueError, f"{what} may not be {value}")
    return operator.index(value)


def _dense(values: Any, dtype: DType, stream: int | None) -> tuple[NDArray | OnGpu, int]:
    if not isinstance(values, list | tuple | OnGpu):
        values = take_in(values, stream, "the values")
    if isinstance(values, OnGpu):
        if values.dtype == dtype and values.is_dense(0):
            return values, values.address
        values = values.to_numpy(stream)
    dense = np.asarray(converted(values, dtype, "the values"), order="C")
    return dense, address_of(dense)


def make_array(runtime: "Runtime", values: Any, dtype: Any, stream: int | None) -> "Array":
    if dtype is None:
        values = take_in(values, stream, "the array")
    given = (values.dtype if dtype is None else np.dtype(dtype)).base
    stored = aligned(given, "the array")
    dense, address = _dense(values, stored, stream)
    if not dense.shape or stored.itemsize == 0:
        raise mistake(ValueError, "an array is made from a sequence of values")
    size = math.prod(dense.shape)
    cells = _native.Storage(runtime._native, size, stored.itemsize, address, stream)
    return Array(runtime, cells, given, dense.shape)


class Array(Shared):
    """Shared objects: each element is one, and the unit of conflict. `Runtime.array` makes it."""

    def __init__(
        self, runtime: "Runtime", cells: _native.Storage, dtype: DType, shape: tuple[int, ...]
    ) -> None:
        self.runtime, self.dtype = runtime, dtype
        self._stored = aligned(dtype, "the array")
        self._adopt(cells, shape)

    def _adopt(self, cells: _native.Storage, shape: tuple[int, ...]) -> None:
        self.shape = shape
        words = cells.ref() + struct.pack(f"{len(shape)}Q", *shape)
        self._handle = Handle(cells, Kind("array", self._stored, len(shape)), words)

    def __len__(self) -> int:
        return self.shape[0]

    def to_numpy(self) -> NDArray:
        """A copy on the host."""
        handle = self._handle
        values = np.empty(self.shape, self._stored)
        handle.owner.copy_out(0, values.size, address_of(values))
        return values.astype(self.dtype, copy=False)

    def to_column(self) -> Column:
        """A copy on the runtime's device, for `cupy.from_dlpack` or `torch.from_dlpack`."""
        block = self._handle.owner.copy(self.runtime._native, self._stored.itemsize)
        return Column(block, self.runtime._gpu, self.shape, self._stored)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        if copy is False:
            raise mistake(ValueError, "a txlane array can only be copied, not viewed")
        return np.asarray(self.to_numpy(), dtype)

    def copy_from(self, values: Any, first: int = 0, *, stream: Any = None) -> None:
        """Overwrites the array from index `first` on."""
        on = stream_handle(stream)
        dense, address = _dense(values, self._stored, on)
        if dense.shape[1:] != self.shape[1:] or not dense.shape:
            raise mistake(
                ValueError, f"values of shape {dense.shape} do not fit an array of {self.shape}"
            )
        start = _count(first, "first") * math.prod(self.shape[1:])
        self._handle.owner.copy_in(start, math.prod(dense.shape), address, on)

    def resize(self, size: int, fill: Any = None) -> None:
        """Sets the length. New objects are `fill`, or zeros."""
        shape = (_count(size, "size"), *self.shape[1:])
        one = np.zeros((), self._stored)
        if fill is not None:
            one[...] = converted(fill, self._stored, "the new values")
        self._adopt(self._handle.owner.resized(math.prod(shape), address_of(one)), shape)

    def home(self, index: int) -> int:
        """The rank that holds an object, by its index in the flattened array."""
        return int(self._handle.owner.home(_count(index, "index")))

    def __repr__(self) -> str:
        return f"<txlane.Array of shape {self.shape} and dtype {self.dtype}>"


class Map(Shared):
    """A `dict` to a body, which grows as needed. `Runtime.hash_map` and `Runtime.tree` make one."""

    def __init__(
        self, runtime: "Runtime", ordered: bool, key_dtype: Any, value_dtype: Any, entries: Any
    ) -> None:
        self.runtime = runtime
        self.key_dtype: DType = np.dtype(key_dtype)
        self.value_dtype: DType = np.dtype(value_dtype)
        self._key = aligned(self.key_dtype, "the key")
        self._value = aligned(self.value_dtype, "the value")
        self._shape = MapShape.of(ordered, self._key, self._value)
        self._entry = np.dtype(
            {
                "names": ["key", "value"],
                "formats": [(np.uint64, (self._shape.key_words,)), self._value],
                "itemsize": WORD * (self._shape.key_words + self._shape.value_words),
            }
        )
        rows = self._encoded(entries)
        table = _native.make_map(runtime._native, self._shape.name, address_of(rows), len(rows))
        kind = Kind("tree" if ordered else "hash_map", self._value, key=self._key)
        self._handle = Handle(table, kind, table.ref())

    def _encoded(self, entries: Any) -> NDArray:
        if entries is None:
            return np.zeros(0, self._entry)
        if isinstance(entries, Mapping):
            entries = list(entries.keys()), list(entries.values())
        if not isinstance(entries, tuple) or len(entries) != 2:
            raise mistake(TypeError, "a map's entries are a dict, or a pair (keys, values)")
        keys, values = (
            converted(part if isinstance(part, list) else to_host(part, None, what), dtype, what)
            for part, dtype, what in zip(
                entries, (self._key, self._value.base), ("the keys", "the values"), strict=True
            )
        )
        if keys.ndim != 1:
            raise mistake(ValueError, f"the keys must be one column, not of shape {keys.shape}")
        if len(keys) and values.shape != keys.shape + self._value.shape:
            raise mistake(
                ValueError, f"keys of shape {keys.shape} do not match values of {values.shape}"
            )
        rows = np.zeros(len(keys), self._entry)
        encode_keys(keys, rows["key"])
        rows["value"] = values.reshape(rows["value"].shape)
        return rows

    def __len__(self) -> int:
        return int(self._handle.owner.size())

    def reserve(self, entries: int) -> None:
        """Makes room for this many entries now, which saves growing in a batch."""
        self._handle.owner.reserve(_count(entries, "entries"))

    def to_numpy(self) -> tuple[NDArray, NDArray]:
        """The keys and their values: a tree's in order, and a hash map's in no set order."""
        rows = np.frombuffer(self._handle.owner.entries(), self._entry)
        keys = decode_keys(rows["key"], self._key)
        return keys.astype(self.key_dtype), rows["value"].astype(self.value_dtype.base)

    def to_dict(self) -> dict[Any, Any]:
        keys, values = self.to_numpy()
        return dict(zip(keys.tolist(), values.tolist(), strict=True))

    def __repr__(self) -> str:
        return f"<txlane {self._handle.kind.role} from {self.key_dtype} to {self.value_dtype}>"
