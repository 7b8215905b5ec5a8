"""Boxes, matrices and maps at the limits of their types."""

import itertools

import cv2
import numpy as np
import pytest
from conformance import generator
from pipelines import assert_same, noise, planes

from generators.operators.preprocess.cases import MEAN, STD, normalized
from generators.operators.resize.cases import pillow_resize

FAR = [np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, -(2.0**31), 2.0**30, 2.0**26, -(2.0**26), 32768, -32769]
NEAR = [0.0, -0.0, 1e-45, -1e-45, 1, -1, 0.5, 38, 39, 38.5]


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_a_box_that_ends_far_left_is_one_pixel_wide(run, dtype):
    image = noise((20, 30))
    boxes = np.array([[5, 5, -(2**31) if dtype == np.int32 else -np.inf, 9]], dtype)
    expected = cv2.resize(image[5:9, 5:6], (19, 7))[None]
    assert_same(
        run("crops", [image, boxes], "width=19", "height=7")[0], planes(normalized(expected, MEAN, STD))
    )
    if dtype == np.float32:
        boxes = np.float32([[np.nan, -np.inf, np.inf, 3e38]])
        expected = cv2.resize(image, (19, 7))[None]
        assert_same(
            run("crops", [image, boxes], "width=19", "height=7")[0], planes(normalized(expected, MEAN, STD))
        )


@pytest.mark.parametrize("like", ["opencv", "opencv5"])
def test_far_positions(run, like):
    """They lie outside, and every target folds them back in as the reference does."""
    text = f"""input images
        input affine
        input perspective
        input xs
        input ys
        output a = warp_affine(images, affine, border = reflect101, like = {like})
        output b = warp_perspective(images, perspective, filter = nearest, border = replicate, like = {like})
        output c = warp_perspective(images, perspective, direction = inverse, like = {like})
        output d = remap(images[:1], xs, ys, value = 9, like = {like})"""
    values = [*FAR, *NEAR]
    matrices = np.tile(np.eye(3), (9 * len(FAR), 1, 1))
    for matrix, (place, value) in zip(matrices, itertools.product(range(9), FAR), strict=True):
        matrix.flat[place] = value
    matrices = np.concatenate([matrices, generator(like).choice([*values, 1e308, 5e-324], (100, 3, 3))])
    images = np.stack([noise((5, 40), 1)] * len(matrices))
    xs, ys = np.float32(np.meshgrid(values * 2, values))
    inputs = [images, matrices[:, :2], matrices, xs, ys]
    results = run(text, inputs, count=4)
    is_far = ~((np.abs(xs) < 100) & (np.abs(ys) < 100))
    assert (results[3][0, is_far] == 9).all()
    for actual, expected in zip(results, run(text, inputs, count=4, target="reference"), strict=True):
        assert_same(actual, expected)


def test_a_long_row_is_resized_without_a_table_of_its_kernel(run):
    """Past 2^22 taps in all, their heights are computed where they are needed."""
    image = noise((1, 720_000), 1)[..., 0]
    (result,) = run("resize width=256 height=1 filter=lanczos like=pillow", [image])
    assert_same(result, pillow_resize(image, 1, 256, "lanczos"))


@pytest.mark.parametrize("width", [1300, 2049])
def test_a_strong_shrink_takes_every_tap_once(run, width):
    """A GPU's threads then start at different taps."""
    image = noise((5, width), 3)
    (result,) = run("resize width=40 height=4 filter=lanczos like=pillow", [image])
    assert_same(result, pillow_resize(image, 4, 40, "lanczos"))
