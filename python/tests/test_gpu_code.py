"""Needs no GPU: the kernels are linked, and not run."""

import numpy as np
import pytest
from bodies import ITEM, like_a_dict, look, pay, sell

from txlane import _gpu
from txlane._code import Signature
from txlane._layout import Kind, aligned

pytest.importorskip("numba_cuda")

NUMBER = np.dtype(np.int64)
ARRAY, COLUMN = Kind("array", NUMBER, 1), Kind("column", NUMBER)
TRANSFERS = ARRAY, COLUMN, COLUMN, COLUMN
SALES = Kind("array", aligned(ITEM, ""), 1), ARRAY, Kind("column", np.dtype((NUMBER, 4))), COLUMN


@pytest.mark.parametrize(
    ("body", "kinds", "engine", "architecture"),
    [
        (pay, TRANSFERS, "short_locking", 90),
        (pay, TRANSFERS, "relay", 90),
        (pay, TRANSFERS, "distributed", 75),
        (look, (SALES[0], COLUMN), "read_at_rest", 120),
        (sell, SALES, "execution", 90),
        (like_a_dict, (Kind("hash_map", NUMBER, key=NUMBER), *[COLUMN] * 3), "locking", 90),
        (like_a_dict, (Kind("tree", NUMBER, key=NUMBER), *[COLUMN] * 3), "discovery", 90),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_engines_kernel_links_with_a_body(body, kinds, engine, architecture):
    from txlane._compiler import compile_body

    on_ranks = engine == "distributed"
    signature = Signature(kinds, body is not look, on_ranks, architecture)
    code, *_ = compile_body(body.py_func, signature)
    cubin = _gpu.kernel(code, signature, 4 * on_ranks, code.result.itemsize, engine)
    assert cubin.startswith(b"\x7fELF") and b".text.txlane_kernel" in cubin
    # What is not inlined would keep the transaction out of registers.
    assert cubin.count(b"txlane_") == cubin.count(b"txlane_kernel")


def test_a_body_compiles_with_a_numpy_that_has_dropped_row_stack(script):
    printed = script("""
        import numba.np.arrayobj, numpy as np
        vars(np).pop("row_stack", None)
        from txlane._code import Signature
        from txlane._compiler import compile_body
        from txlane._layout import Kind

        def look(values, i):
            return values[i]

        number = np.dtype(np.int64)
        kinds = Kind("array", number, 1), Kind("column", number)
        code, *_ = compile_body(look, Signature(kinds, False, False, 90))
        print(code.result, hasattr(np, "row_stack"))
    """)
    assert printed == "int64 False"
