import os
import shutil

import pytest

CACHED = """
    import sys
    import numpy as np
    import txlane
    import rules

    @txlane.transaction
    def scale(values, i):
        values[i] = rules.scaled(values[i]) // i
        return values[i], i > 1

    rt = txlane.Runtime("cpu")
    done = rt.update(scale, rt.array([1, 2, 4]), range(3), nothrow=True)
    print(done.results.tolist(), type(done.error(0)).__name__, "numba" in sys.modules)
"""


def test_the_cache_spares_numba_until_a_helper_changes_or_it_is_damaged(script, tmp_path):
    def run(factor):
        rules = f"FACTOR = {factor}\ndef scaled(x):\n    return x * FACTOR"
        (tmp_path / "rules.py").write_text(rules)
        return script(CACHED, TXLANE_CACHE_DIR=str(tmp_path / "cache"))

    assert run(5) == "[(0, False), (10, False), (10, True)] ZeroDivisionError True"
    assert run(5) == "[(0, False), (10, False), (10, True)] ZeroDivisionError False"
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert run(5).endswith("(10, True)] ZeroDivisionError True")
    assert run(6).endswith("(12, True)] ZeroDivisionError True")


def test_a_cached_body_may_need_numbas_library(script):
    program = """
        import numpy as np, txlane
        def total(n):
            return np.ones(n).sum()
        print(txlane.Runtime("cpu").update(total, [2, 3]).results.tolist())
    """
    assert script(program) == script(program) == "[2.0, 3.0]"


def test_ctrl_c_stops_a_batch_between_transactions(script, device):
    program = f"""
        import os, signal, threading
        import txlane

        @txlane.transaction
        def move(pair, _):
            pair[0] -= 1
            pair[1] += 1

        # A shell's background job starts with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        rt = txlane.Runtime("{device}")
        pair = rt.array([0, 0])
        for how in [{{}}, {{"in_order": True}}]:
            rt.update(move, pair, range(1), **how)
            before = pair.to_numpy()[1]
            for delay in [1, 4]:  # The batch may not have begun after the first.
                try:
                    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
                    rt.update(move, pair, range(2 * 10**9), **how)
                except KeyboardInterrupt:
                    pass
                if moved := pair.to_numpy()[1] - before:
                    break
            print(pair.to_numpy().sum(), 0 < moved < 2 * 10**9)
    """
    assert script(program).split() == ["0", "True"] * 2


def test_a_signal_handler_cannot_see_ranks_in_mid_batch(script, device):
    program = f"""
        import signal
        import txlane

        @txlane.transaction
        def move(accounts, i):
            accounts[i % 500] -= 1
            accounts[500 + i % 499] += 1

        rt = txlane.Runtime("{device}", ranks=2)
        accounts = rt.array([0] * 1000)
        rt.update(move, accounts, range(1))
        signal.signal(signal.SIGALRM, lambda *_: accounts.to_numpy())
        signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
        try:
            while True:
                rt.update(move, accounts, range(10**7))
        except txlane.Error as problem:
            signal.setitimer(signal.ITIMER_REAL, 0)
            print("a signal handler may not" in str(problem), accounts.to_numpy().sum())
    """
    assert script(program).split() == ["True", "0"]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs MPI")
def test_mpi4py_gives_each_process_a_rank(script):
    program = """
        import numpy as np, txlane
        from mpi4py import MPI
        from bodies import pay, serially, transfers

        rt = txlane.Runtime("cpu", comm=MPI.COMM_WORLD)
        expected = np.full(20, 100)
        accounts = rt.array(expected)
        done = rt.update(pay, accounts, *transfers(300, 20, rt.rank), in_order=True)
        results = [serially(pay, [expected], transfers(300, 20, rank)) for rank in range(2)]
        assert done.results.tolist() == results[rt.rank]
        assert accounts.to_numpy().tolist() == expected.tolist()
        raised = []
        for wrong, message in [(np.array([20]), "row 0 failed"), (["a"], "dtype")]:
            try:
                rt.update(pay, accounts, wrong if rt.rank else [0], [1], [1])
            except txlane.Error as error:
                assert message in str(error), error
                raised.append(message)
        if everyone := MPI.COMM_WORLD.gather(raised):
            print(everyone)
    """
    printed = script(
        program,
        *("mpirun", "-n", "2"),
        PYTHONPATH=os.pathsep.join([os.path.dirname(__file__), os.environ.get("PYTHONPATH", "")]),
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_rmaps_base_oversubscribe="1",
    )
    assert printed.strip() == str([["row 0 failed", "dtype"]] * 2)


def test_a_forked_child_has_its_own_copy_of_a_cpu_runtime(script):
    program = """
        import os, signal, sys, txlane

        def count(counts, i):
            counts[i % 7] += 1

        rt = txlane.Runtime("cpu")
        counts = rt.array([0] * 7)
        rt.update(count, counts, range(7000))
        if os.fork() == 0:
            signal.alarm(60)
            rt.update(count, counts, range(7000))
            print(counts.to_numpy()[0])
            del rt, counts
            sys.exit()
        print(os.wait()[1], counts.to_numpy()[0])
    """
    assert script(program).split() == ["2000", "0", "1000"]
