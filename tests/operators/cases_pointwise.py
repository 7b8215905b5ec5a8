"""Colour, arithmetic and thresholds, against OpenCV and NumPy."""

import cv2
import numpy as np
from conformance import DTYPES, Case, Within, known_value

FLOAT_SUM = Within(1e-5, 1e-5)
BY_ONE = Within(1)


def grey(image, code=cv2.COLOR_RGB2GRAY):
    return image if image.ndim == 2 else cv2.cvtColor(image, code)


def pair(function):
    """OpenCV takes a tiny array for a scalar, unless it has exactly the other operand's shape."""
    return lambda a, b: function(a.reshape(1, -1), b.reshape(1, -1)).reshape(a.shape)


def converted(values, type_name):
    dtype = DTYPES[type_name]
    if np.issubdtype(dtype, np.floating):
        return values.astype(dtype)
    return np.clip(np.rint(values.astype(float)), np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def convert_case(source, result, scale, offset, working=np.float32):
    """OpenCV's Python module has no convertTo, so this spells out its arithmetic."""
    return Case(
        f"convert(image, type = {result}, scale = {scale}, offset = {offset})",
        lambda image: converted(image.astype(working) * working(scale) + working(offset), result),
        (source,),
        (1, 3),
    )


def colour_case(operator, order, code, **options):
    expression = f"{operator}(image, order = {order})"
    return Case(expression, lambda image: cv2.cvtColor(image, code), ("u8", "f32"), **options)


def with_degrees(image):
    return image * np.float32([360, 1, 1]) if image.dtype == np.float32 else image


def colormap_case(name, order):
    def expected(image):
        bgr = cv2.applyColorMap(grey(image), getattr(cv2, f"COLORMAP_{name.upper()}"))
        return bgr if order == "bgr" else bgr[..., ::-1]

    return Case(f"colormap(image, map = {name}, order = {order})", expected, channels=(1, 3))


def table(type_name, *shape):
    declared = f"{type_name}[{', '.join(map(str, shape))}]"
    return {"table": (declared, lambda random, _: random.uniform(0, 255, shape).astype(DTYPES[type_name]))}


def threshold_case(level, types):
    def expected(image):
        return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1].astype(np.uint8)

    return Case(f"threshold(image, level = {level})", expected, types, (1, 3))


def blend_case(alpha, tolerance):
    expected = pair(lambda a, b: cv2.addWeighted(a, 1 - alpha, b, alpha, 0))
    tolerances = {"u8": tolerance, "u16": tolerance, "i16": tolerance, "f32": Within(1e-6)}
    return Case(f"blend(image, other, alpha = {alpha})", expected, tuple(tolerances), (1, 3), tolerances)


IMAGE_TYPES = ("u8", "u16", "f32")
TO_HSV = {"channels": (3, 4), "tolerance": {"f32": Within(1e-4)}}
FROM_HSV = {"channels": (3,), "tolerance": {"u8": BY_ONE, "f32": Within(1e-5)}, "prepare": with_degrees}

CASES = [
    Case("gray(image)", grey, IMAGE_TYPES, tolerance={"f32": FLOAT_SUM}),
    Case("gray(image, order = bgr)", lambda image: grey(image, cv2.COLOR_BGR2GRAY), channels=(3, 4)),
    colour_case("rgb_to_hsv", "rgb", cv2.COLOR_RGB2HSV, **TO_HSV),
    colour_case("rgb_to_hsv", "bgr", cv2.COLOR_BGR2HSV, **TO_HSV),
    known_value("rgb_to_hsv(image)", np.zeros((1, 1, 3), np.float32), np.zeros((1, 1, 3), np.float32)),
    colour_case("hsv_to_rgb", "rgb", cv2.COLOR_HSV2RGB, **FROM_HSV),
    colour_case("hsv_to_rgb", "bgr", cv2.COLOR_HSV2BGR, **FROM_HSV),
    colormap_case("magma", "rgb"),
    colormap_case("viridis", "bgr"),
    colormap_case("jet", "rgb"),
    Case("lut(image, table)", cv2.LUT, extras=table("u8", 256)),
    Case("lut(image, table)", cv2.LUT, channels=(1,), extras=table("f32", 256)),
    Case("lut(image, table)", lambda x, t: cv2.LUT(x, t[None]), channels=(3,), extras=table("u8", 256, 3)),
    Case(
        "lut(image, table)",
        lambda x, t: t[np.minimum(x, 99)],
        ("u8", "u16"),
        (1,),
        extras=table("u8", 100, 4),
    ),
    Case(
        "convert(image, type = u8, scale = 0.3)",
        lambda image: cv2.convertScaleAbs(image, alpha=0.3),
        ("u8", "u16"),
    ),
    convert_case("u8", "u16", 257, 0),
    convert_case("u8", "f32", 0.003921568627451, -0.5),
    convert_case("u8", "f16", 0.01, 0),
    convert_case("i16", "u8", 1, 128),
    convert_case("u16", "i8", 1, 0),
    convert_case("f32", "u8", 400, -50.5),
    convert_case("f32", "i32", -1e10, 5e9),
    convert_case("i32", "i16", 0.00002, 3, np.float64),
    convert_case("u16", "f64", 0.1, 0.2, np.float64),
    *(
        Case(f"{name}(image, other)", pair(getattr(cv2, name)), (*IMAGE_TYPES, "i16"))
        for name in ("add", "subtract", "divide", "absdiff")
    ),
    Case("multiply(image, other)", pair(cv2.multiply), ("u8", "i16", "f32")),
    # At the end of a row, OpenCV's product of two u16 overflows an int, unless it is asked for in floats.
    Case(
        "multiply(image, other)",
        pair(lambda a, b: cv2.multiply(a, b, dtype=cv2.CV_64F).clip(0, 65535).astype(np.uint16)),
        ("u16",),
    ),
    *(
        Case(f"{name}(image, other)", getattr(np, name), ("i32", "u32", "i64", "f16", "f64"), (1,))
        for name in ("add", "subtract", "multiply")
    ),
    Case("add(image, 200)", lambda image: np.minimum(image, 55) + np.uint8(200), channels=(3,)),
    Case("subtract(255, image)", lambda image: ~image, channels=(1,)),
    Case("divide(image, 6)", lambda image: np.rint(image / 6).astype(np.uint8), channels=(1,)),
    Case("absdiff(image, other)", pair(cv2.absdiff), ("i8", "f64"), (1,)),
    Case("minimum(image, other)", pair(cv2.min), IMAGE_TYPES),
    Case("maximum(image, other)", pair(cv2.max), IMAGE_TYPES),
    blend_case(0.25, Within()),
    blend_case(0.3, BY_ONE),
    threshold_case(127, ("u8", "u16", "i16")),
    threshold_case(0.6, ("f32", "u8")),
    threshold_case(-0.5, ("u8", "i16")),
    threshold_case(255, ("u8",)),
    threshold_case(40000.5, ("u16", "i16")),
]
