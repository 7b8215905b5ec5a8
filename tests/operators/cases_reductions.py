"""Operators that count or add up a whole image, against OpenCV and NumPy."""

import cv2
import numpy as np
from cases_pointwise import grey
from conformance import Case, Within

ADDED_IN_F64 = Within(1e-9, 1e-9)
NUMBER_TYPES = ("u8", "u16", "i16", "i32", "f32", "f64")


def histogram(image):
    return np.bincount(grey(image).ravel(), minlength=np.iinfo(image.dtype).max + 1)


def otsu(image):
    return cv2.threshold(grey(image), 0, 255, cv2.THRESH_OTSU)[1].astype(np.uint8)


def clahe_case(clip, tiles, types=("u8",), channels=(1,), **options):
    def expected(image):
        return cv2.createCLAHE(clip, (tiles, tiles)).apply(grey(image))

    return Case(f"clahe(image, clip = {clip}, tiles = {tiles})", expected, types, channels, **options)


def widened(image):
    return image.astype(float) if np.issubdtype(image.dtype, np.floating) else image.astype(np.int64)


def statistic(name, function, types=NUMBER_TYPES, channels=(1, 3), **options):
    return Case(f"{name}(image)", function, types, channels, batch="whole", **options)


def with_a_nan(image):
    image.flat[image.size // 2] = np.nan
    return image


def three_even_levels(image):
    """Two splits that are equally good, or nearly so."""
    return (np.arange(image.size).reshape(image.shape) % 3 * 50 + 20).astype(image.dtype)


REAL = {"tolerance": ADDED_IN_F64, "target_tolerance": ADDED_IN_F64}

CASES = [
    Case("histogram(image)", histogram, ("u8", "u16")),
    Case("otsu(image)", otsu, ("u8", "u16"), (1, 3)),
    Case("otsu(image)", otsu, channels=(1,), prepare=three_even_levels),
    Case("equalize(image)", lambda image: cv2.equalizeHist(grey(image))),
    Case("equalize(image)", cv2.equalizeHist, channels=(1,), prepare=lambda image: image // 64 + 90),
    clahe_case(40, 8, channels=(1, 3)),
    clahe_case(2.5, 3, ("u8", "u16")),
    clahe_case(0, 1),
    clahe_case(4, 17),
    clahe_case(3, 4, size=lambda height, width: (4 * height, width)),
    statistic("sum", lambda image: widened(image).sum(), ("u8", "u16", "i16", "u32", "i64")),
    statistic("sum", lambda image: widened(image).sum(), ("f32", "f16", "f64"), **REAL),
    statistic("mean", lambda image: widened(image).mean(), **REAL),
    statistic("variance", lambda image: widened(image).var(), **REAL),
    statistic("variance", np.var, ("u16",), (1,), prepare=lambda image: image % 2 + 65534, **REAL),
    statistic("min", np.min, prepare=lambda image: np.maximum(image, image.flat[-1] // 2)),
    statistic("max", np.max, prepare=lambda image: np.minimum(image, image.flat[0] // 2 + 1)),
    statistic("min", np.min, ("f32",), (1,), prepare=with_a_nan),
    statistic("max", np.max, ("f32",), (1,), prepare=with_a_nan),
]
