"""Reductions of rows that span several pieces, against NumPy. The last piece of a row is partly empty."""

import numpy as np
import pytest

# A piece is 2,048 columns of one channel or 1,024 of several, and 16 rows.
SIZES = [(3, 1024), (17, 1025), (33, 1280), (16, 2048), (17, 2049), (5, 2111), (18, 4097)]
PIXELS = [("u8", np.uint8, ()), ("u8", np.uint8, (4,)), ("f32", np.float32, (3,))]


@pytest.mark.parametrize(("name", "dtype", "channels"), PIXELS)
def test_every_column_counts_once(run_graph, name, dtype, channels):
    text = f"""
        input a: {name}[{", ".join(["h", "w", *map(str, channels)])}]
        output total = sum(a)
        output least = min(a)
        output most = max(a)
        output spread = variance(a)
    """
    for size in SIZES:
        a = np.random.default_rng(size).integers(2, 250, (*size, *channels)).astype(dtype)
        a[0, -1], a[-1, -1] = 1, 251
        total, least, most, spread = run_graph(text, [a], count=4)
        assert (total, least, most) == (a.sum(dtype=np.int64), 1, 251)
        assert spread == pytest.approx(a.var(dtype=np.float64), rel=1e-9)
