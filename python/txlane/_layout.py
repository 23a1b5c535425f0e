"""How values lie in memory, which the host and the compiled bodies must agree on."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import mistake

DType: TypeAlias = np.dtype[Any]
NDArray: TypeAlias = npt.NDArray[Any]

WORD = 8
MAP_REF_WORDS = _native.map_ref_words
_KEY_WORDS = 2
_VALUE_WORDS = {False: (1, 3, 15), True: (1, 4)}  # those that native/maps.cpp has


class Kind(NamedTuple):
    """All that a body's code depends on in one of its arguments."""

    role: Literal["array", "hash_map", "tree", "scalar", "column", "range", "spawner"]
    dtype: DType
    ndim: int = 0
    key: DType | None = None


SPAWNER = Kind("spawner", np.dtype(np.uint64))


def words_in(size: int) -> int:
    return -(-size // WORD)


def fields(dtype: DType) -> Iterator[tuple[str, DType, int]]:
    """The name, dtype and offset of each member."""
    found: Any = dtype.fields or {}
    return ((name, found[name][0], found[name][1]) for name in dtype.names or ())


def aligned(dtype: DType, what: str) -> DType:
    """The same values in the machine's byte order, each where a GPU can load it."""
    if dtype.subdtype:
        return np.dtype((aligned(dtype.base, what), dtype.shape))
    if dtype.names:
        members = [(name, aligned(member, what)) for name, member, _ in fields(dtype)]
        return np.dtype(members, align=True)
    if dtype.kind in "biu" or (dtype.kind == "f" and dtype.itemsize in (4, 8)):
        return np.dtype(dtype.name)
    advice = {
        "M": '; use .view("int64")',
        "m": '; use .view("int64")',
        "f": "; convert it to float32 or float64",
    }.get(dtype.kind, "; number them first, as numpy.unique does" if dtype.kind in "OSUT" else "")
    raise mistake(
        TypeError,
        f"{what} has dtype {dtype}, but txlane takes booleans, integers, float32, float64 and "
        f"rows of those{advice}",
    )


def _is_table_of_numbers(values: Any) -> bool:
    """NumPy would make a row of each number."""
    depth = 0
    while isinstance(values, list | np.ndarray) and getattr(values, "ndim", True) and len(values):
        values, depth = values[0], depth + 1
    return depth > 1 and isinstance(values, int | float | np.number)


def converted(values: Any, dtype: DType, what: str) -> NDArray:
    """The values in this dtype. A float may round; any other change is refused."""
    if dtype.names:
        if not isinstance(values, np.ndarray | np.void) or not values.dtype.names:
            if _is_table_of_numbers(values):
                raise mistake(ValueError, f"{what} are not rows of {dtype}: give each as a tuple")
            loose = [(name, object, member.shape) for name, member, _ in fields(dtype)]
            try:
                values = np.array(values, loose)
            except ValueError as error:
                raise mistake(ValueError, f"{what} are not rows of {dtype}: {error}") from None
        if set(values.dtype.names) != set(dtype.names):
            raise mistake(
                TypeError, f"{what} have the members {values.dtype.names}, not {dtype.names}"
            )
        rows = np.zeros(values.shape, dtype)
        if rows.size == 0:
            return rows
        for name, member, _ in fields(dtype):
            part = values[name]
            rows[name] = converted(
                part.tolist() if part.dtype == object else part, member.base, f"{what}[{name!r}]"
            )
        return rows
    given = np.asarray(values)
    if given.dtype == dtype or given.size == 0:
        return given.astype(dtype, copy=False)
    if given.dtype == object and (missing := sum(one is None for one in given.flat)):
        raise mistake(ValueError, f"{what} have {missing} missing value(s)")
    if given.dtype.kind == "f" and not isinstance(values, np.ndarray) and dtype.kind != "f":
        given = np.array(values, object)  # NumPy takes large integers beside small ones as floats
    elif given.dtype.kind not in "biufO":
        raise mistake(TypeError, f"{what} have dtype {given.dtype}, which is not a number's")
    try:
        with np.errstate(all="ignore"):
            made = given.astype(dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise mistake(ValueError, f"{what} do not fit {dtype}: {error}") from None
    wrong = np.isinf(made) & (made != given) if dtype.kind == "f" else made != given
    if np.any(wrong):
        row = int(np.flatnonzero(wrong)[0])
        raise mistake(
            ValueError, f"{what} do not fit {dtype}: number {row} is {given.reshape(-1)[row]}"
        )
    return made


def packed_row(kinds: Sequence[Kind]) -> DType:
    """A task, or an input on ranks: a word for the library, and the columns' items by place."""
    columns = [(str(i), k.dtype) for i, k in enumerate(kinds) if k.role in ("column", "range")]
    return np.dtype([("row", np.uint64), *columns], align=True)


def row_words(kinds: Sequence[Kind], on_ranks: bool) -> int:
    """0 unless inputs are packed. On ranks a CPU has kernels for the powers of two."""
    words = words_in(packed_row(kinds).itemsize)
    if on_ranks:
        return max(4, 1 << (words - 1).bit_length())
    return words if SPAWNER in kinds else 0


def push_room(entry_words: int) -> int:
    """How many tasks a result holds."""
    return max(2, min(32 // entry_words, 8))


class KeyPart(NamedTuple):
    name: str | None
    dtype: DType
    offset: int
    word: int
    shift: int


def key_parts(key: DType) -> list[KeyPart]:
    """A key's numbers fill words from the top, so that the words sort as the keys do."""
    members: list[tuple[str | None, DType, int]] = [*fields(key)] or [(None, key, 0)]
    parts, word, free = [], 0, 64
    for name, dtype, offset in members:
        if dtype.kind == "V":
            raise mistake(TypeError, f"a key is a number or a flat row of numbers, not {key}")
        if 8 * dtype.itemsize > free:
            word, free = word + 1, 64
        free -= 8 * dtype.itemsize
        parts.append(KeyPart(name, dtype, offset, word, free))
    if word >= _KEY_WORDS:
        raise mistake(ValueError, f"a key may have {_KEY_WORDS * WORD} bytes, and {key} has more")
    return parts


class MapShape(NamedTuple):
    ordered: bool
    key_words: int
    value_words: int

    @classmethod
    def of(cls, ordered: bool, key: DType, value: DType) -> "MapShape":
        sizes = _VALUE_WORDS[ordered]
        if value.itemsize > sizes[-1] * WORD:
            raise mistake(
                ValueError,
                f"a {'tree' if ordered else 'hash map'}'s value may have {sizes[-1] * WORD} bytes, "
                f"not {value.itemsize}; keep the rows in an array, and their indices in the map",
            )
        words = next(size for size in sizes if value.itemsize <= size * WORD)
        return cls(ordered, key_parts(key)[-1].word + 1, words)

    @property
    def name(self) -> str:
        """In cpp/verbs.hpp."""
        return f"map_of<{str(self.ordered).lower()},{self.key_words},{self.value_words}>"


def encode_keys(keys: NDArray, words: NDArray) -> None:
    """Signed numbers flip their sign, and negative floats all bits. There is one 0 and one NaN."""
    for part in key_parts(keys.dtype):
        values = np.ascontiguousarray(keys[part.name] if part.name else keys)
        if part.dtype.kind == "f":
            values = np.where(np.isnan(values), np.nan, values + 0).astype(part.dtype)
        bits = values.view(f"u{part.dtype.itemsize}")
        sign = bits.dtype.type(1 << (8 * part.dtype.itemsize - 1))
        if part.dtype.kind == "f":
            bits = np.where(bits & sign, ~bits, bits | sign)
        elif part.dtype.kind == "i":
            bits = bits ^ sign
        words[:, part.word] |= bits.astype(np.uint64) << np.uint64(part.shift)


def decode_keys(words: NDArray, dtype: DType) -> NDArray:
    keys = np.zeros(len(words), dtype)
    for part in key_parts(dtype):
        bits = (words[:, part.word] >> np.uint64(part.shift)).astype(f"u{part.dtype.itemsize}")
        sign = bits.dtype.type(1 << (8 * part.dtype.itemsize - 1))
        if part.dtype.kind == "f":
            bits = np.where(bits & sign, bits ^ sign, ~bits)
        elif part.dtype.kind == "i":
            bits = bits ^ sign
        (keys[part.name] if part.name else keys)[:] = bits.view(part.dtype)
    return keys
