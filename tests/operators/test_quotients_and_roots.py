"""A GPU multiplies in place of some divisions, and takes a byte's root roughly. No bit may change."""

import numpy as np
import pytest
from pipelines import assert_same

DIVISORS = [3, 127.5, 255, 65535, 65537, 0.1, -7, 2, -0.25]


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_quotients_by_constants(run, element):
    real = np.dtype(element.replace("f", "float"))
    random = np.random.default_rng(0)
    whole = np.r_[-9 : 2**16, random.integers(-(2**31), 2**31, 2**16)].astype(np.int32)
    any_bits = np.frombuffer(random.bytes(whole.size * real.itemsize), real).copy()
    any_bits[:1004] = [0.0, -0.0, np.inf, -np.inf, *np.finfo(real).smallest_subnormal * np.arange(1000)]
    with np.errstate(all="ignore"):
        dividends = {f"{element}(n)": whole.astype(real), "sqrt(x)": np.sqrt(any_bits), "x": any_bits}
        expected = [value / real.type(by) for value in dividends.values() for by in DIVISORS]
    quotients = [f"{dividend} / {by}" for dividend in dividends for by in DIVISORS]
    text = f"input n: i32[w]\ninput x: {element}[w]\n"
    text += "".join(f"output q{index} = {quotient}\n" for index, quotient in enumerate(quotients))
    for actual, wanted in zip(run(text, [whole, any_bits], count=len(expected)), expected, strict=True):
        assert_same(actual, wanted)
        assert_same(np.signbit(actual[wanted == 0]), np.signbit(wanted[wanted == 0]))


@pytest.mark.parametrize("level", [-1, 0, 100, 254, 255, 300])
def test_roots_as_bytes(run, level):
    squares = np.r_[0:70000, 2**23 - 64 : 2**23 + 64, 2**30 : 2**30 + 272].astype(np.int32).reshape(-1, 640)
    text = """input n: i32[h, w]
              param level: i32
              output floored = u8(floor(sqrt(n)))
              output rounded = u8(sqrt(n))
              output above = u8(u8(floor(sqrt(n | 1))) > level)"""
    floored, rounded, above = run(text, [squares], f"level={level}", count=3)
    roots = np.sqrt(squares).clip(0, 255)
    assert_same(floored, roots.astype(np.uint8))
    assert_same(rounded, np.rint(roots).astype(np.uint8))
    assert_same(above, (np.sqrt(squares | 1).clip(0, 255).astype(int) > level).astype(np.uint8))
