from pathlib import Path

import numpy as np
import pytest
from bodies import ITEM, look

import txlane


def test_a_checkpoint_keeps_dtypes_shapes_and_entries_on_other_ranks(rt, tmp_path):
    rows = np.array([(True, -1, 2, (3, 4, 5))] * 2, ITEM)
    grid = np.arange(6, dtype=np.float32).reshape(2, 3)
    counts, book = {-7: 1, 8: 2}, {(-0.5, -3): (1, 2.0), (4.0, 1): (5, 6.0)}
    objects = {"rows": rt.array(rows), "grid": rt.array(grid)}
    maps = {"counts": rt.hash_map("i2", "u1", counts), "book": rt.tree("f8,i4", "i1,f8", book)}
    rt.save(tmp_path / "run.txl", objects, **maps)

    other = txlane.Runtime(rt.device, ranks=2)
    saved = other.load(tmp_path / "run.txl")
    assert list(saved) == ["rows", "grid", "counts", "book"]
    for name, values in {"rows": rows, "grid": grid}.items():
        np.testing.assert_array_equal(saved[name].to_numpy(), values, strict=True)
    assert (saved["counts"].to_dict(), saved["book"].to_dict()) == (counts, book)
    assert other.read_only(look, saved["counts"], [-7]).results.tolist() == [1]
    with pytest.raises(txlane.Error, match='no object named "gird"'):
        rt.load(tmp_path / "run.txl", "gird")
    with pytest.raises(txlane.Error, match="not an array of 4-byte signed"):
        rt.load(tmp_path / "run.txl", "grid", dtype=np.int32)
    with pytest.raises(TypeError, match="arrays and maps by name"):
        rt.save(tmp_path / "run.txl", grid=grid)


def test_a_map_of_many_pieces_keeps_its_entries(rt, tmp_path):
    counts = {key: key % 251 for key in range(-5000, 5000)}
    rt.save(tmp_path / "run.txl", counts=rt.hash_map("i2", "u1", counts))
    assert rt.load(tmp_path / "run.txl", "counts").to_dict() == counts


def test_what_cpp_has_saved_loads(rt):
    path = Path(__file__).parents[2] / "tests/checkpoint/version-1.txl"
    numbers = rt.load(path, "numbers").to_numpy()
    assert numbers.dtype == np.int64 and set(np.diff(numbers)) == {-1_000_000_007}
    assert list(rt.load(path, "narrow tree").to_dict())[:3] == [-2, -1, 0]
    with pytest.raises(TypeError, match="give load.. their dtype"):
        rt.load(path, "codes")
    codes = rt.load(path, "codes", dtype="i1,i1,i1").to_numpy()
    assert set(codes["f0"]) == {ord("\n")}
