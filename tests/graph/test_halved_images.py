"""A CPU halves an image by a path of its own, which it takes or leaves by the sizes of each call."""

import cv2
import numpy as np
import pytest

FILTERS = {"linear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}


def picture(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("declared", ["h, w", "70, 134"])
def test_between_other_operators(run_graph, declared):
    text = f"""
        input a: u8[{declared}, 3]
        output halved = resize(gray(a), 67, 35) + 1
        output other = resize(a, 67, 34, filter = area)
        output framed = pad(resize(flip(a), 67, 35, filter = area), top = 2, left = 3)
    """
    for size in [(70, 134)] + [(71, 134), (70, 133)] * (declared == "h, w"):
        a = picture(*size, 3)
        halved, other, framed = run_graph(text, [a], count=3)
        grey = cv2.cvtColor(a, cv2.COLOR_RGB2GRAY)
        np.testing.assert_array_equal(halved, cv2.resize(grey, (67, 35)).astype(np.int32) + 1)
        np.testing.assert_array_equal(other, cv2.resize(a, (67, 34), interpolation=cv2.INTER_AREA))
        flipped = cv2.resize(a[:, ::-1], (67, 35), interpolation=cv2.INTER_AREA)
        np.testing.assert_array_equal(framed, np.pad(flipped, [(2, 0), (3, 0), (0, 0)]))


@pytest.mark.parametrize("name", FILTERS)
def test_floats_keep_every_bit_of_the_reference(run_graph, name):
    random = np.random.default_rng(0)
    extremes = np.float32([np.inf, -0.0, -0.0, -0.0, 3e38, 3e38, -3e38, 1e-45, 3e-45])
    a = np.vstack([random.choice(extremes, (40, 150)), random.normal(0, 100, (40, 150)).astype(np.float32)])
    text = f"input a: f32[h, w]\noutput b = resize(a, w // 2, h // 2, filter = {name})"
    (ours,), (reference,) = (run_graph(text, [a], f"--target={target}") for target in ("cpu", "reference"))
    np.testing.assert_array_equal(ours, reference)
    np.testing.assert_array_equal(np.signbit(ours[ours == 0]), np.signbit(reference[ours == 0]))
    np.testing.assert_allclose(
        ours[20:], cv2.resize(a[40:], (75, 20), interpolation=FILTERS[name]), atol=1e-4
    )
