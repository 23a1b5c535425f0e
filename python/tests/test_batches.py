import gc
import threading

import numpy as np
import pytest
from bodies import ITEM, look, pay, sell, serially, transfers

import txlane
from txlane import Status


@pytest.mark.parametrize("how", [{}, {"in_order": True}, {"repeatable": True}], ids=str)
def test_transfers_equal_a_serial_run_in_the_reported_order(any_rt, how):
    columns, expected = transfers(3000, 40), np.full(40, 100)
    accounts = any_rt.array(expected)
    done = any_rt.update(pay, accounts, *columns, with_order=True, **how)
    assert sorted(done.order) == list(range(3000))
    assert done.results.tolist() == serially(pay, [expected], columns, done.order)
    assert accounts.to_numpy().tolist() == expected.tolist()
    assert done.stats.commits == sum(done.stats.engines) == 3000
    assert all(done.status == Status.committed)
    if how:
        assert (done.order.tolist() == list(range(3000))) == ("in_order" in how)


@pytest.mark.parametrize("how", [{}, {"in_order": True}], ids=str)
def test_members_helpers_and_commuting_verbs_equal_a_serial_run(any_rt, how):
    random = np.random.default_rng(2)
    stock, total = np.zeros(30, ITEM), np.zeros(1, np.uint32)
    stock["stock"] = 150
    columns = random.integers(-30, 30, (700, 4)), random.integers(1, 5, 700, np.int8)
    items, takings = any_rt.array(stock), any_rt.array(total)
    done = any_rt.update(sell, items, takings, *columns, with_order=True, **how)
    assert done.results.tolist() == serially(sell, [stock, total], columns, done.order)
    assert items.to_numpy().dtype == ITEM and np.array_equal(items.to_numpy(), stock)
    assert done.results["f0"].tolist() == [sold for sold, _ in done.results.tolist()]


@txlane.transaction
def overdraw(balance, index):
    balance[index] -= 70
    if balance[index] < 0:
        txlane.cancel()
        balance[index] = 5
    return balance[index]


def test_cancel_drops_earlier_and_later_writes(any_rt):
    accounts = any_rt.array([100, 100])
    done = any_rt.update(overdraw, accounts, [0, 0, 1], in_order=True)
    assert done.results.tolist() == [30, 30, 30]
    assert done.status.tolist() == [Status.committed, Status.cancelled, Status.committed]
    assert (accounts.to_numpy().tolist(), done.stats.cancels) == ([30, 30], 1)


@pytest.mark.parametrize("how", ["stale", "snapshot", "in_order", "repeatable"])
def test_reads_see_earlier_batches_after_a_refresh(device, how):
    rt = txlane.Runtime(device, ranks=2, max_versions=4)
    accounts = rt.array(np.full(40, 100))
    rt.update(pay, accounts, *transfers(200, 40))
    rt.refresh()
    done = rt.read_only(look, accounts, np.arange(40), **{how: True})
    assert done.results.tolist() == accounts.to_numpy().tolist()
    assert sum(done.stats.lanes) == 40 and {accounts.home(0), accounts.home(39)} == {0, 1}


def test_scalars_defaults_ranges_and_grids(any_rt):
    def mark(grid, row, column, by=0.5):
        grid[row, column] += by
        grid[row][0] = grid.shape[1] + grid.size + len(grid)

    grid = any_rt.array(np.zeros((3, 4), np.float32))
    any_rt.update(mark, grid, range(2, -1, -2), -1)
    assert grid.to_numpy().tolist() == [[19, 0, 0, 0.5], [0] * 4, [19, 0, 0, 0.5]]


def test_whole_rows_are_assigned_copied_and_returned(any_rt):
    def rotate(rows, index, new):
        old = rows[index].copy()
        rows[index] = new
        rows[index].stock += old.history[2]
        rows[index + 1] = (True, old.stock, 7, (1, 2, old["history"][0]))
        rows[index + 2] = txlane.replaced(txlane.replaced(old, "sold", 9), ("history", index), 0)
        return rows[index]

    rows = any_rt.array([(False, 1, 2, (3, 4, 5))] * 3, ITEM)
    done = any_rt.update(rotate, rows, 0, np.array([(True, 10, 20, (6, 7, 8))], ITEM))
    expected = [(True, 15, 20, (6, 7, 8)), (True, 1, 7, (1, 2, 3)), (False, 1, 9, (0, 4, 5))]
    assert np.array_equal(rows.to_numpy(), np.array(expected, ITEM))
    assert np.array_equal(np.asarray(done.results).astype(ITEM), rows.to_numpy()[:1])


def test_replaced_leaves_a_numpy_row_as_it_was():
    rows = np.zeros(1, ITEM)
    assert txlane.replaced(rows[0], ("history", 1), 7)["history"].tolist() == [0, 7, 0]
    assert not rows["history"].any()


def depth(parent, node):
    return 0 if parent[node] < 0 else 1 + depth(parent, parent[node])


def test_a_helper_may_recurse(rt):
    parent = rt.array([-1, 0, 1, 1, 3])
    done = rt.read_only(lambda parent, node: depth(parent, node), parent, range(5))
    assert done.results.tolist() == [0, 1, 2, 2, 3]


def test_arrays_and_vectors_are_sequences(rt):
    def survey(values, pair):
        first, second = pair
        return sum(values) + sum(pair), first in values, second in values

    done = rt.read_only(survey, rt.array([0.5, 2]), [[2, 3]])
    assert done.results.tolist() == [(7.5, True, False)]


def test_an_empty_batch(any_rt):
    done = any_rt.update(pay, any_rt.array([1]), [], [], [])
    assert (done.results.tolist(), len(done.status), done.stats.commits) == ([], 0, 0)


def test_threads_share_a_runtime(rt):
    accounts = rt.array(np.full(10, 100))
    commits = []

    def work(seed):
        for _ in range(20):
            commits.append(rt.update(pay, accounts, *transfers(500, 10, seed)).stats.commits)

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (sum(commits), accounts.to_numpy().sum()) == (30_000, 1000)


def test_results_and_arrays_outlive_their_runtime(device):
    rt = txlane.Runtime(device)
    values = rt.array(np.arange(1000))
    results = np.asarray(rt.read_only(look, values, np.arange(1000)).results)
    del rt
    gc.collect()
    assert values.to_numpy().tolist() == list(range(1000))
    del values
    gc.collect()
    assert results.tolist() == list(range(1000))


@txlane.transaction
def multiply_and_add(values, i, factor):
    return values[i] * factor + values[0]


def test_floats_round_after_each_operation(rt):
    values = np.random.default_rng(1).random(1000)
    done = rt.read_only(multiply_and_add, rt.array(values), np.arange(1000), 0.3)
    assert np.array_equal(done.results, values * 0.3 + values[0])


def test_an_empty_list_is_no_work_whatever_the_body_would_take(rt):
    def count(counts, basket):
        for item in basket:
            counts[item] += 1

    def halve(size, more):
        more.push(size / 2)

    assert rt.update(count, rt.array([0]), []).results.tolist() == []
    assert rt.until_empty(halve, []).stats.commits == 0


def test_a_body_with_rows_runs_as_plain_python():
    @txlane.transaction
    def restock(items, order):
        items[order.number].stock += order.amount

    items, orders = np.zeros(2, ITEM), np.array([(1, 5)], [("number", "i4"), ("amount", "i4")])
    restock(items, order=orders[0])
    assert items["stock"].tolist() == [0, 5]
