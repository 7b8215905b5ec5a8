"""Smoothing, derivatives and rank filters, against OpenCV."""

import cv2
import numpy as np
from cases_pointwise import BY_ONE, FLOAT_SUM, IMAGE_TYPES, grey
from conformance import Case, Within, known_value

BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
}
SHAPES = {"rect": cv2.MORPH_RECT, "ellipse": cv2.MORPH_ELLIPSE, "cross": cv2.MORPH_CROSS}
ORDERED_TYPES = (*IMAGE_TYPES, "i16")
DERIVATIVE_TYPES = {"uint8": np.int16, "uint16": np.int32, "int16": np.int32, "float32": np.float32}


def gaussian_case(size, sigma, border="reflect101", types=IMAGE_TYPES, channels=(1, 3)):
    return Case(
        f"gaussian(image, size = {size}, sigma = {sigma}, border = {border})",
        lambda image: cv2.GaussianBlur(image, (size, size), sigma, borderType=BORDERS[border]),
        types,
        channels,
        {"f32": FLOAT_SUM},
    )


def box_case(size, border="reflect101", types=("u8",), channels=(1,), **tolerances):
    return Case(
        f"box(image, size = {size}, border = {border})",
        lambda image: cv2.blur(image, (size, size), borderType=BORDERS[border]),
        types,
        channels,
        {"f32": FLOAT_SUM, "f64": Within(1e-12)} | tolerances,
    )


def correlate_case(kernel, border, tolerance):
    return Case(
        f"correlate(image, kernel = {kernel}, width = {len(kernel[0])}, border = {border})",
        lambda image: cv2.filter2D(image, -1, np.float32(kernel), borderType=BORDERS[border]),
        ORDERED_TYPES,
        (1, 3),
        {"u8": tolerance, "u16": tolerance, "i16": tolerance, "f32": FLOAT_SUM},
    )


def derivative_case(call, function, border, channels):
    def expected(image):
        result = function(image, ddepth=cv2.CV_32F, borderType=BORDERS[border])
        return result.astype(DERIVATIVE_TYPES[image.dtype.name])

    return Case(f"{call}, border = {border})", expected, ORDERED_TYPES, channels, {"f32": FLOAT_SUM})


def sobel_case(border, channels):
    def expected(image):
        image = grey(image)
        gx, gy = (cv2.Sobel(image.astype(float), -1, d, 1 - d, borderType=BORDERS[border]) for d in (1, 0))
        length = np.sqrt(gx**2 + gy**2)
        if image.dtype != np.float32:
            length = np.minimum(np.floor(length), np.iinfo(image.dtype).max)
        return length.astype(image.dtype)

    return Case(f"sobel(image, border = {border})", expected, IMAGE_TYPES, channels, {"f32": FLOAT_SUM})


def element(shape, size):
    return cv2.getStructuringElement(SHAPES[shape], (size, size))


def morphology_case(name, size, shape, types=("u8",), channels=(1,)):
    expression = f"{name}(image, size = {size}, shape = {shape})"
    return Case(expression, lambda image: getattr(cv2, name)(image, element(shape, size)), types, channels)


def rows(*values):
    return np.uint8([values] * 3)


def lone_corner(*corner):
    image = np.zeros((17, 33), np.uint8)
    image[-2:, -2:] = corner
    return image


DERIVATIVES = {
    "sobel_x(image": lambda image, **options: cv2.Sobel(image, dx=1, dy=0, **options),
    "sobel_y(image": lambda image, **options: cv2.Sobel(image, dx=0, dy=1, **options),
    "laplacian(image": cv2.Laplacian,
    "laplacian(image, size = 3": lambda image, **options: cv2.Laplacian(image, ksize=3, **options),
}


def uneven_kernel(rows, columns):
    """Its weights sum to about 0.7, and a few are zero."""
    weights = np.random.default_rng(0).uniform(-1.4, 2.8, (rows, columns)) / (rows * columns)
    weights.flat[3::17] = 0
    return weights.round(4).tolist()


CASES = [
    gaussian_case(3, 0, channels=(1, 3, 4)),
    gaussian_case(5, 0, "replicate"),
    gaussian_case(7, 0, "constant"),
    gaussian_case(9, 0, channels=(1,)),
    gaussian_case(11, 0, channels=(4,)),
    gaussian_case(1, 0, channels=(1,)),
    gaussian_case(3, 0.1, channels=(1,)),
    gaussian_case(5, 1.1, "constant", channels=(1,)),
    gaussian_case(31, 5, channels=(1,)),
    gaussian_case(0, 1.4),
    gaussian_case(0, 7.5, "replicate"),
    gaussian_case(0, 20, types=("u8", "u16"), channels=(1,)),
    box_case(3, types=IMAGE_TYPES, channels=(1, 3, 4)),
    box_case(5, "constant", (*IMAGE_TYPES, "f64"), (1, 3)),
    box_case(2, "replicate", IMAGE_TYPES),
    *(box_case(size) for size in (1, 4, 6, 8, 11, 16)),
    box_case(15, "replicate", IMAGE_TYPES, (1, 3), u16=BY_ONE),
    box_case(31, "constant", IMAGE_TYPES, (1, 4), u16=BY_ONE),
    box_case(50, u8=BY_ONE),
    box_case(101, channels=(1, 3)),
    box_case(255, "replicate", IMAGE_TYPES, u8=BY_ONE, u16=BY_ONE),
    known_value(
        "box(image, border = replicate)", lone_corner((0, 0), (0, 90)), lone_corner((10, 20), (20, 40))
    ),
    correlate_case([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], "reflect101", Within()),
    correlate_case([[0.5, 0.25, 0, -0.125], [1, 0, 0, -0.75]], "constant", Within()),
    correlate_case([[0.1, 0.7, 0.3]], "replicate", BY_ONE),
    correlate_case([[0]], "replicate", Within()),
    correlate_case(uneven_kernel(7, 7), "constant", BY_ONE),
    correlate_case(uneven_kernel(9, 8), "reflect101", BY_ONE),
    correlate_case(uneven_kernel(12, 13), "reflect101", BY_ONE),
    correlate_case(uneven_kernel(5, 31), "replicate", BY_ONE),
    *(
        derivative_case(call, function, border, (1, 3, 4) if border == "reflect101" else (1,))
        for call, function in DERIVATIVES.items()
        for border in BORDERS
    ),
    known_value("sobel_x(image, border = replicate)", rows(0, 10, 20), np.int16(rows(40, 80, 40))),
    sobel_case("reflect101", (1, 3, 4)),
    sobel_case("replicate", (1,)),
    sobel_case("constant", (1,)),
    known_value("sobel(image, border = replicate)", rows(0, 0, 64, 64), rows(0, 255, 255, 0)),
    Case("median(image)", lambda image: cv2.medianBlur(image, 3), ORDERED_TYPES),
    Case("median(image, size = 5)", lambda image: cv2.medianBlur(image, 5), ORDERED_TYPES),
    *(
        case
        for name in ("erode", "dilate")
        for case in (
            morphology_case(name, 3, "rect", ORDERED_TYPES, (1, 3, 4)),
            morphology_case(name, 5, "ellipse", ORDERED_TYPES),
            morphology_case(name, 9, "cross", channels=(1, 3)),
            *(morphology_case(name, size, "rect") for size in (1, 2, 8, 15, 30, 61)),
            *(morphology_case(name, size, "ellipse") for size in (2, 4, 15, 40)),
            morphology_case(name, 4, "cross"),
        )
    ),
]
