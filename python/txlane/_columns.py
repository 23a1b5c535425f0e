"""Other libraries' arrays on their way in, and txlane's columns on their way out."""

import functools
import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import mistake
from ._layout import DType, NDArray, fields

_HOST, _CUDA, _MANAGED = 1, 2, 13  # DLPack's kinds of device
_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}  # and of number
LEGACY_STREAM = 1


class OnGpu(NamedTuple):
    """An array that another library, or a Column, has on a GPU."""

    keeper: object
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: DType
    gpu: int

    def is_dense(self, first_axis: int) -> bool:
        step = self.dtype.itemsize
        for size, stride in zip(self.shape[first_axis:][::-1], self.strides[::-1], strict=False):
            if size > 1 and stride != step:
                return False
            step *= size
        return True

    def to_numpy(self, stream: int | None) -> NDArray:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        spans = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        before = -sum(span for span in spans if span < 0)
        raw = np.empty(sum(map(abs, spans)) + self.dtype.itemsize, np.uint8)
        _native.download(address_of(raw), self.address - before, len(raw), stream or LEGACY_STREAM)
        return np.ndarray(self.shape, self.dtype, raw, before, self.strides)


def address_of(values: NDArray) -> int:
    return values.ctypes.data


def stream_handle(stream: Any) -> int | None:
    """From an integer, or a stream of CuPy, PyTorch, Numba or cuda.core."""
    if stream is None:
        return None
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise mistake(TypeError, f"stream must be a CUDA stream or its handle, not {stream!r}")
    return handle or LEGACY_STREAM


@functools.cache
def _dtype_of(code: int, bits: int) -> DType | None:
    kinds = [kind for kind, its_code in _CODES.items() if its_code == code]
    return np.dtype(f"{kinds[0]}{bits // 8}") if kinds and bits >= 8 else None


def _count_missing(values: Any) -> int:
    if isinstance(values, np.ma.MaskedArray):
        return int(np.sum(values.mask))
    if hasattr(values, "null_count"):  # Arrow and Polars
        return int(
            np.sum(values.null_count() if callable(values.null_count) else values.null_count)
        )
    if hasattr(values, "isna") and not isinstance(getattr(values, "dtype", None), np.dtype):
        return int(np.sum(np.asarray(values.isna())))
    return 0


def take_in(values: Any, stream: int | None, what: str) -> NDArray | OnGpu:
    """A view of the values, which work on `stream` sees as their owner's stream leaves them."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, Column):
        return values._on_gpu() or np.asarray(values)
    if names := getattr(values, "column_names", None) or list(getattr(values, "columns", ())):
        parts = [to_host(values[name], stream, f"{what}[{name!r}]") for name in names]
        members = [(str(name), part.dtype) for name, part in zip(names, parts, strict=True)]
        return np.asarray(np.rec.fromarrays(parts, members))
    if missing := _count_missing(values):
        raise mistake(ValueError, f"{what} has {missing} missing value(s)")
    if getattr(values, "requires_grad", False):
        values = values.detach()
    if hasattr(values, "__cuda_array_interface__") or not hasattr(values, "__array__"):
        device, gpu = getattr(values, "__dlpack_device__", lambda: (None, 0))()
        if device in (_CUDA, _MANAGED):
            capsule = values.__dlpack__(stream=stream or LEGACY_STREAM)
            keeper, address, shape, strides, code, bits = _native.borrow(capsule)
            if (dtype := _dtype_of(code, bits)) is None:
                raise mistake(TypeError, f"{what} has dtype {values.dtype}, which txlane lacks")
            return OnGpu(keeper, address, shape, strides, dtype, gpu)
        if device == _HOST:
            return np.from_dlpack(values)
    try:
        found = np.asarray(values)
        # NumPy takes integers from 2^63 on, beside smaller ones, as floats.
        huge = isinstance(values, list | tuple) and found.dtype == float and np.any(found >= 2**63)
        if huge and all(isinstance(one, int) for one in np.array(values, object).flat):
            return np.array(values, np.uint64)
        return found
    except (OverflowError, TypeError, ValueError) as error:
        raise mistake(TypeError, f"{what} is not an array of numbers: {error}") from error


def to_host(values: Any, stream: int | None, what: str) -> NDArray:
    found = take_in(values, stream, what)
    return found.to_numpy(stream) if isinstance(found, OnGpu) else found


class Column:
    """Values on a runtime's device, which are copied to the host when NumPy first asks for them.

    `np.asarray`, `cupy.from_dlpack` and `torch.from_dlpack` take it. A column of rows gives a
    member's column by its name.
    """

    def __init__(
        self,
        block: _native.Block,
        gpu: int | None,
        shape: tuple[int, ...],
        dtype: DType,
        strides: tuple[int, ...] | None = None,
        offset: int = 0,
    ) -> None:
        self._block, self._gpu, self._offset = block, gpu, offset
        self.shape = shape + dtype.shape
        self.dtype = dtype.base
        dense = [
            self.dtype.itemsize * math.prod(self.shape[axis + 1 :])
            for axis in range(len(self.shape))
        ]
        self._strides = (*(strides or ()), *dense[len(strides or ()) :])

    def _on_gpu(self) -> OnGpu | None:
        if self._gpu is None:
            return None
        address = self._block.address + self._offset
        return OnGpu(self._block, address, self.shape, self._strides, self.dtype, self._gpu)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        if 0 in self.shape:
            return np.empty(self.shape, dtype or self.dtype)
        memory = {
            "version": 3,
            "data": (self._block.host_address() + self._offset, False),
            "shape": self.shape,
            "strides": self._strides,
            "typestr": f"V{self.dtype.itemsize}",
        }
        raw = np.asarray(SimpleNamespace(__array_interface__=memory, owner=self._block))
        return np.array(raw.view(self.dtype), dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_HOST, 0) if self._gpu is None else (_CUDA, self._gpu)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        """The values are complete, so no stream has to wait for them."""
        if self.dtype.names:
            raise mistake(BufferError, "DLPack has no rows; take a member, as column[name]")
        if self._gpu is None or options.get("dl_device") == (_HOST, 0):
            return np.asarray(self).__dlpack__(**options)
        size = self.dtype.itemsize
        steps = [stride // size for stride in self._strides]
        code = _CODES[self.dtype.kind]
        lent = self._block.lend(self._gpu, self._offset, self.shape, steps, code, 8 * size)
        return lent.__dlpack__(**options)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, str):
            return np.asarray(self)[index]
        for name, dtype, offset in fields(self.dtype):
            if name == index:
                where = self._offset + offset
                return Column(self._block, self._gpu, self.shape, dtype, self._strides, where)
        raise mistake(KeyError, f"the column has no member {index!r}")

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == other

    def __ne__(self, other: object) -> Any:
        return np.asarray(self) != other

    def tolist(self) -> list[Any]:
        return list(np.asarray(self).tolist())

    def __repr__(self) -> str:
        return f"Column({np.array2string(np.asarray(self), separator=', ')}, dtype={self.dtype})"
