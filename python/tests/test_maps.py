import numpy as np
import pytest
from bodies import like_a_dict, serially

import txlane


@pytest.mark.parametrize("kind", ["hash_map", "tree"])
def test_a_map_acts_like_a_dict_while_it_grows(any_rt, kind):
    random = np.random.default_rng(3)
    columns = [random.integers(*span, 2500).tolist() for span in [(0, 5), (-600, 600), (-9, 99)]]
    expected = {-5: 1, 7: 2}
    table = getattr(any_rt, kind)(np.int16, np.int32, expected)
    done = any_rt.update(like_a_dict, table, *columns, with_order=True)
    assert done.results.tolist() == serially(like_a_dict, [expected], columns, done.order)
    assert table.to_dict() == expected and len(table) == len(expected) > 200


@pytest.mark.parametrize("dtype", ["i1", "u8", "f4", "f8,i2", "i4,u1,?"])
def test_a_tree_sorts_its_keys_as_numpy_does(rt, dtype):
    def span(tree, first, last):
        count, previous = 0, -1
        for key, place in tree.items(first, last):
            if place <= previous or tree[key] != place:
                raise ValueError
            count, previous = count + 1, place
        return count, tree.first()[1], tree.lower_bound(last)[1]

    noise = np.random.default_rng(4).normal(0, 40, 200)
    keys = np.zeros(200, dtype)
    for name in keys.dtype.names or [...]:
        keys[name] = (noise.astype(int) / 2 if "f" in dtype else noise.astype(int)).astype(int)
        noise = np.roll(noise, 1)
    keys = np.unique(keys)
    tree = rt.tree(dtype, int, (keys[::-1], np.arange(len(keys))[::-1]))
    assert np.array_equal(tree.to_numpy()[0], keys)
    done = rt.read_only(span, tree, keys[:-9], keys[9:])
    assert done.results.tolist() == [(9, 0, i) for i in range(9, len(keys))]


def test_a_scan_ends_after_the_greatest_key(rt):
    def count(tree, _):
        found = 0
        for _ in tree.items():
            found += 1
        return found

    tree = rt.tree(np.uint64, bool, {0: True, 2**64 - 1: False})
    assert rt.read_only(count, tree, [0]).results.tolist() == [2]


def test_float_keys_have_one_zero_and_one_nan(rt):
    def count(sums, key):
        txlane.add(sums, key, 0.25)

    sums = rt.hash_map(float, np.float32, {0.0: 1})
    rt.update(count, sums, [-0.0, 0.0, np.nan, -np.nan])
    assert sorted(sums.to_numpy()[1]) == [0.5, 1.5]


@pytest.mark.parametrize("kind", ["hash_map", "tree"])
def test_rows_as_keys_and_values(rt, kind):
    def raise_by(orders, owner, number, amount):
        order = orders.get((owner, number))
        if order is None:
            orders[owner, number] = (amount, 1.5, 1)
            return 0.0
        orders[owner, number] = (order.amount + amount, order.price, order.changes + 1)
        return order.price

    orders = getattr(rt, kind)("i8,i8", [("amount", "i8"), ("price", "f8"), ("changes", "u1")])
    done = rt.update(raise_by, orders, [1, 2, 1], 9, [5, 6, 7], in_order=True)
    assert done.results.tolist() == [0, 0, 1.5]
    assert orders.to_dict() == {(1, 9): (12, 1.5, 2), (2, 9): (6, 1.5, 1)}


def test_a_key_that_does_not_fit_is_absent_and_cannot_be_stored(rt):
    table = rt.hash_map(np.int16, np.int32, {1: 5})
    done = rt.update(like_a_dict, table, [1, 0], [65537, 65537], [0, 0], nothrow=True)
    assert done.results[0] == -1 and isinstance(done.error(1), OverflowError)
    assert table.to_dict() == {1: 5}


def test_bad_maps_are_refused(rt):
    with pytest.raises(txlane.Error, match="same key"):
        rt.hash_map(int, int, ([1, 1], [2, 3]))
    with pytest.raises(ValueError, match="number 1 is 300"):
        rt.tree(np.uint8, int, {1: 1, 300: 2})
    with pytest.raises(ValueError, match="may have 16 bytes"):
        rt.tree("i8,i8,i1", int)
    with pytest.raises(ValueError, match="may have 120 bytes"):
        rt.hash_map(int, (int, 16))


def test_rows_with_a_vector_may_start_out_empty(rt):
    row = np.dtype([("count", "i4"), ("history", "i4", (3,))])
    assert len(rt.hash_map(int, row, {})) == len(rt.tree(int, row, {})) == 0
    assert rt.array([], row).to_numpy().shape == (0,)
