import pickle

import numpy as np
import pytest
from bodies import ITEM, Refused, look, pay, risky, transfers

import txlane
from txlane import Status


def test_an_exception_fails_its_transaction_alone_and_names_its_line(any_rt):
    values = any_rt.array(np.zeros(8, np.int8))
    with pytest.raises(IndexError, match="row 1 failed") as caught:
        any_rt.update(risky, values, any_rt.hash_map(int, int), range(7))
    assert isinstance(caught.value, txlane.Error) and caught.value.row == 1
    done = caught.value.outcome
    assert values.to_numpy().tolist() == [1, 0, 0, 0, 0, 0, 0, 0]
    assert done.results.tolist() == [9, 0, 0, 0, 0, 0, 0]
    assert done.status.tolist() == [Status.committed, Status.out_of_range] + [Status.threw] * 5
    assert done.error(0) is None and done.stats.failures == 6
    for row, kind, line in [
        (1, IndexError, "return values[-9]"),
        (2, ZeroDivisionError, "return 10 //"),
        (3, Refused, 'raise Refused("three is not allowed")'),
        (4, OverflowError, "values[case] = 100 * case"),
        (5, KeyError, "return table[case]"),
        (6, AssertionError, "assert case != 6"),
    ]:
        error = done.error(row)
        assert isinstance(error, kind) and line in str(error) and "bodies.py" in str(error)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), IndexError)


def test_a_failure_keeps_its_row_under_repeatable(rt):
    def read(values, index):
        values[0] = values[index]

    with pytest.raises(IndexError, match=r"(?s)row 77 failed.*values\[0\] = "):
        rt.update(read, rt.array([1]), np.arange(100) // 77, repeatable=True)


@pytest.mark.parametrize(
    ("dtype", "given", "fits"),
    [
        ("i1", np.array([-129, -128, 127, 128]), [False, True, True, False]),
        ("u8", np.array([-1, 2**63 - 1]), [False, True]),
        ("i8", np.array([2**63 - 1, 2**63], np.uint64), [True, False]),
        ("?", np.array([0, 1, 2]), [True, True, False]),
        ("f4", np.array([0.1, 1e39, np.inf, np.nan]), [True, False, True, True]),
    ],
)
def test_no_value_is_truncated(rt, dtype, given, fits):
    def put(rows, index, value):
        rows[index].member = value

    rows = rt.array(np.zeros(len(given), [("before", "u1"), ("member", dtype)]))
    done = rt.update(put, rows, range(len(given)), given, nothrow=True)
    assert (done.status == Status.committed).tolist() == fits
    np.testing.assert_array_equal(rows.to_numpy()["member"][fits], given[fits].astype(dtype))


def halves(values, rows, i):
    values[i] = values[i] / 2


def float_index(values, rows, i):
    return values[i / 2]


def misspelt(values, rows, i):
    return rows[i].stok


def unsupported(values, rows, i):
    return open("file")


def sometimes(values, rows, i):
    if i:
        return 1


def writes_a_copy(values, rows, i):
    rows[i].copy().stock = 1


def sliced(values, rows, i):
    return sum(values[:i])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (halves, r"would truncate.*values\[i\] / 2"),
        (float_index, r"must be an integer, not float64.*values\[i / 2\]"),
        (misspelt, r"no attribute 'stok'.*rows\[i\].stok"),
        (unsupported, r"cannot be compiled.*test_mistakes.py.*open\("),
        (sometimes, r"None on others.*def sometimes"),
        (writes_a_copy, r"is a copy.*stock = 1"),
        (sliced, r"cannot slice.*values\[:i\]"),
    ],
)
def test_what_cannot_be_compiled_names_its_line(rt, body, message):
    with pytest.raises(txlane.Error, match="(?s)" + message):
        rt.update(body, rt.array([4]), rt.array(np.zeros(1, ITEM)), [0])


def test_a_read_only_body_cannot_write(rt):
    with pytest.raises(TypeError, match=r"(?s)read-only.*balance\[source\] -= amount"):
        rt.read_only(pay, rt.array([1]), *transfers(1, 1))


def test_a_numpy_array_in_place_of_txlanes_gets_a_hint(rt):
    with pytest.raises(TypeError, match=r"(?s)balance\[source\] < amount.*rt\.array") as caught:
        rt.update(pay, np.array([1]), [0], [0], [1])
    assert "candidate" not in str(caught.value)


def test_an_array_must_be_an_argument(rt):
    values = rt.array([1])
    with pytest.raises(TypeError, match="uses values from outside"):
        rt.update(lambda i: values[i], [0])


def test_bad_arguments_are_named(rt):
    accounts = rt.array([1, 2])
    for arguments, message in [
        ((accounts, [0, 1], [1], 5), "source has 2, target has 1"),
        ((accounts, [0], [1]), "missing a required argument: 'amount'"),
        ((accounts, 0, 1, 5), "no argument is one"),
        ((accounts, ["a"], [1], 5), "source has dtype <U1"),
        ((accounts, [0], [1], 2**70), "amount is 1180591620717411303424"),
        ((accounts, [[0], [1, 2]], 1, 5), "source is not an array"),
        ((accounts, np.ma.masked_equal([0, 1], 1), 1, 5), "source has 1 missing"),
        ((txlane.Runtime("cpu").array([1]), [0], [1], 5), "balance belongs to another"),
    ]:
        with pytest.raises(txlane.Error, match=message):
            rt.update(pay, *arguments)
    with pytest.raises(ValueError, match="only one of"):
        rt.read_only(look, accounts, [0], stale=True, snapshot=True)
    with pytest.raises(TypeError, match="must be a Python function"):
        rt.update(print, [0])


def test_bad_runtimes_are_refused():
    for options in [{"device": "tpu"}, {"ranks": 0}, {"ranks": 2**40}, {"comm": 3}]:
        with pytest.raises(txlane.Error, match=next(iter(options))):
            txlane.Runtime(**options)


def test_values_that_numpy_would_change_are_refused(rt):
    row = [("stock", "i4"), ("price", "i4")]
    for make, cause in [
        (lambda: rt.array([1, None], float), "1 missing value"),
        (lambda: rt.hash_map(int, float, {1: None}), "1 missing value"),
        (lambda: rt.array([[5, 30], [1, 45]], row), "give each as a tuple"),
        (lambda: rt.array(np.ones((3, 2)), row), "give each as a tuple"),
        (lambda: rt.array([2**63, -1]), "not an array of numbers"),
        (lambda: rt.hash_map(int, int, ([[0, 1]], [[0, 1]])), "one column"),
        (lambda: rt.save("unused.txl", rt.array([1])), "needs a name"),
    ]:
        with pytest.raises(txlane.Error, match=cause):
            make()
