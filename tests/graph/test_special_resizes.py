"""A CPU has paths of its own for halving, copying and strong shrinks, which each call takes or leaves."""

import cv2
import numpy as np
import pytest
from PIL import Image

FILTERS = {"linear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}
SIZES = [(70, 134), (71, 134), (70, 133), (35, 67), (35, 68), (34, 67), (35, 134)]


def picture(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("declared", ["h, w", "70, 134", "35, 67"])
def test_between_other_operators(run_graph, declared):
    text = f"""
        input a: u8[{declared}, 3]
        output halved = resize(erode(gray(a)), 67, 35) + 1
        output other = resize(a, 67, 34, filter = area)
        output framed = pad(resize(flip(a), 67, 35, filter = area), top = 2, left = 3)
    """
    for size in SIZES if declared == "h, w" else [map(int, declared.split(","))]:
        a = picture(*size, 3)
        halved, other, framed = run_graph(text, [a], count=3)
        grey = cv2.erode(cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), None)
        np.testing.assert_array_equal(halved, cv2.resize(grey, (67, 35)).astype(np.int32) + 1)
        np.testing.assert_array_equal(other, cv2.resize(a, (67, 34), interpolation=cv2.INTER_AREA))
        flipped = cv2.resize(a[:, ::-1], (67, 35), interpolation=cv2.INTER_AREA)
        np.testing.assert_array_equal(framed, np.pad(flipped, [(2, 0), (3, 0), (0, 0)]))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("declared", ["h, w", "90, 401"])
def test_strong_shrinks_between_other_operators(run_graph, declared, channels):
    text = f"""
        input a: u8[2, {declared}, {channels}]
        output linear = resize(flip(a), 67, 9)
        output nearest = dilate(resize(a, 67, 9, filter = nearest))
        output pillow = pad(resize(a, 67, 9, filter = nearest, like = pillow), top = 2, left = 3)
    """
    # On both sides of each path's condition. The last has rows long enough to be prefetched.
    sizes = [(9, 68), (8, 68), (9, 67), (18, 135), (19, 134), (17, 135), (27, 268), (36, 268), (20, 12301)]
    for size in sizes if declared == "h, w" else [(90, 401)]:
        batch = picture(2, *size, channels)
        for a, linear, nearest, pillow in zip(batch, *run_graph(text, [batch], count=3), strict=True):
            np.testing.assert_array_equal(linear.squeeze(), cv2.resize(a[:, ::-1], (67, 9)))
            picked = cv2.resize(a, (67, 9), interpolation=cv2.INTER_NEAREST)
            np.testing.assert_array_equal(nearest.squeeze(), cv2.dilate(picked, None))
            picked = Image.fromarray(a.squeeze()).resize((67, 9), Image.Resampling.NEAREST)
            np.testing.assert_array_equal(pillow, np.pad(np.atleast_3d(picked), [(2, 0), (3, 0), (0, 0)]))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("factor", [1, 2])
def test_floats_keep_every_bit_of_the_reference(run_graph, name, factor):
    random = np.random.default_rng(0)
    extremes = np.float32([np.inf, -0.0, -0.0, -0.0, 3e38, 3e38, -3e38, 1e-45, 3e-45])
    a = np.vstack([random.choice(extremes, (40, 150)), random.normal(0, 100, (40, 150)).astype(np.float32)])
    text = f"input a: f32[h, w]\noutput b = resize(a, w // {factor}, h // {factor}, filter = {name})"
    (ours,), (reference,) = (run_graph(text, [a], f"--target={target}") for target in ("cpu", "reference"))
    np.testing.assert_array_equal(ours, reference)
    np.testing.assert_array_equal(np.signbit(ours[ours == 0]), np.signbit(reference[ours == 0]))
    ordinary = cv2.resize(a[40:], (150 // factor, 40 // factor), interpolation=FILTERS[name])
    np.testing.assert_allclose(ours[40 // factor :], ordinary, atol=1e-4)
