"""Boxes of floats that hold bytes, or their products, are added as integers. No bit may change."""

import numpy as np
import pytest
from pipelines import assert_same, noise


def mean_of_window(image, size):
    """From the exact sums, scaled once."""
    padded = np.pad(image.astype(np.int64), size // 2, "reflect")
    sums = np.lib.stride_tricks.sliding_window_view(padded, (size, size)).sum(axis=(2, 3))
    return sums.astype(image.dtype) * image.dtype.type(1 / size**2)


@pytest.mark.parametrize("store", ["auto", "whole"])
@pytest.mark.parametrize(("element", "size"), [("f32", 15), ("f64", 41)])
def test_means_of_bytes_and_of_their_products(run, any_target, element, size, store):
    a, b = noise((60, 70), 2).transpose(2, 0, 1).copy()
    a[:45, :45] = b[:45, :45] = 255
    text = f"""input a: u8[h, w]
               input b: u8[h, w]
               x = {element}(a)
               output mean = box(x, size = {size})
               output product = box(x * {element}(b), size = {size})"""
    knobs = [] if any_target == "reference" else [f"--knob=store={store}"]
    mean, product = run(text, [a, b], *knobs, count=2)
    a, b = (each.astype(mean.dtype) for each in (a, b))
    assert_same(mean, mean_of_window(a, size))
    assert_same(product, mean_of_window(a * b, size))


def test_in_a_repeat(run):
    image = noise((20, 30), 1)[..., 0]
    text = """input a: u8[h, w]
              output y = repeat 2 (x = a) { next u8(floor(box(f32(x) * f32(x), size = 3) / 256)) }"""
    (result,) = run(text, [image])
    for _ in range(2):
        image = (mean_of_window(image.astype(np.float32) ** 2, 3) // 256).astype(np.uint8)
    assert_same(result, image)
