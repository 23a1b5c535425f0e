"""Where Numba alone would differ from plain Python, or a GPU from a CPU."""

import math
from math import ceil

import numpy as np
import pytest


def test_a_body_may_always_return_the_same_boolean(rt):
    def accept(counts, i):
        counts[i] += 1
        return True

    def refuse(i):
        return False, (True, i)

    assert rt.update(accept, rt.array([0]), [0]).results.tolist() == [True]
    assert rt.read_only(refuse, [7]).results.tolist() == [(False, (True, 7))]


def test_a_uint64_that_meets_a_signed_integer_stays_an_integer(rt):
    def first_or_zero(values, i):
        return values[i] if i < len(values) else 0

    def count_down(values, i):
        left = values[i]
        for _ in range(i + 2):
            left -= 1
        return left

    values = rt.array([2**53 + 3, 2**63 + 1])
    assert rt.read_only(first_or_zero, values, [0, 1, 2]).results.tolist() == [
        2**53 + 3,
        2**63 + 1,
        0,
    ]
    assert rt.read_only(count_down, values, [0]).results.tolist() == [2**53 + 1]


def test_a_uint64_stays_one_beside_a_constant_and_in_a_remainder(rt):
    def look(values, i):
        values[i] += 1
        value = values[i]
        return (
            value % 10,
            value % len(values),
            min(value, 5),
            value == 2**63 - 1,
            value == i + 2**62,
        )

    values = [2**63 + 5, 2**62, 2**62]
    done = rt.update(look, rt.array(values), range(3))
    assert done.results.tolist() == [look(values, i) for i in range(3)]


def test_a_uint64_and_a_signed_integer_compare_exactly(rt):
    def compare(a, b):
        return a == b, a != b, a < b, a <= b, a > b, a >= b, b < a, b >= a

    pairs = [(2**62 + 1, 2**62 + 2), (2**64 - 1, -1), (0, -5), (7, 7), (2**63, 2**63 - 1)]
    left, right = zip(*pairs, strict=True)
    done = rt.read_only(compare, np.array(left, np.uint64), np.array(right, np.int64))
    assert done.results.tolist() == [compare(*pair) for pair in pairs]


def test_rounding_gives_integers(rt):
    def rounded(values, x):
        return values[math.floor(x)], ceil(x), math.trunc(-x)

    assert rt.read_only(rounded, rt.array([4, 5]), [1.5]).results.tolist() == [(5, 2, -1)]


def test_views_of_one_place_are_the_same(rt):
    def compare(rows, others, i):
        first = rows[0]
        return rows[i] is first, rows[i] is not first, rows is others

    rows = rt.array(np.zeros(2, [("x", "i4")]))
    done = rt.read_only(compare, rows, rows, [0, 1])
    assert done.results.tolist() == [(True, False, True), (False, True, True)]


def test_a_row_that_was_never_assigned_fails_its_transaction(rt):
    def bump(rows, key):
        for row in rows:
            if row.x == key:
                hit = row
        hit.x += 1

    rows = rt.array([(1,), (5,)], [("x", "i4")])
    with pytest.raises(UnboundLocalError, match=r"(?s)row 1 failed.*hit\.x \+= 1"):
        rt.update(bump, rows, [5, 9])
    assert rows.to_numpy().tolist() == [(1,), (6,)]


def test_a_generator_is_refused(rt):
    def each(values):
        yield from values

    def total(values, i):
        return sum(each(values))

    with pytest.raises(TypeError, match="each yields"):
        rt.read_only(total, rt.array([1]), [0])
