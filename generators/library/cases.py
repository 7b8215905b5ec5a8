"""The library's compositions of filters, against the same steps in OpenCV and scikit-image."""

import cv2
import numpy as np
from conformance import Case, Within
from skimage.filters import threshold_sauvola

from generators.library.camera_cases import CAMERA_CASES, at_least
from generators.operators.common.peers import (
    ADDED_IN_F64,
    BY_ONE,
    REAL,
    element,
    grey,
    pair,
)

SQUARE = element("rect", 3)


def morphology_case(name, size, shape, types):
    def expected(image):
        return cv2.morphologyEx(image, getattr(cv2, f"MORPH_{name.upper()}"), element(shape, size))

    return Case(f"{name}(image, size = {size}, shape = {shape})", expected, types, (1, 3))


def mask(condition):
    return condition.astype(np.uint8) * 255


def adaptive_threshold(image, size=15, offset=10):
    return cv2.adaptiveThreshold(
        grey(image), 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, size, offset
    )


def sauvola(image, size=15, k=0.2):
    return mask(grey(image) > threshold_sauvola(grey(image), size, k))


def on_white(image):
    if image.ndim == 2 or image.shape[2] % 2:
        return image
    opacity = image[..., -1:] / 255
    return np.rint(image[..., :-1] * opacity + 255 * (1 - opacity)).astype(np.uint8)


def binarize(image, local_threshold=adaptive_threshold):
    image = on_white(image)
    return cv2.morphologyEx(local_threshold(cv2.medianBlur(grey(image), 3)), cv2.MORPH_OPEN, SQUARE)


def sharpness(image):
    image = grey(image)
    clipped = (image == 0) | (image == np.iinfo(image.dtype).max)
    return cv2.Laplacian(image, cv2.CV_64F).var(), clipped.mean()


def harris(image, size=3, k=0.04):
    return cv2.cornerHarris(grey(image), size, 3, k)


def corners(image):
    strength = harris(image)
    return mask((strength >= cv2.dilate(strength, SQUARE)) & (strength > 0.01 * strength.max()))


def motion(frame, background):
    change = pair(cv2.absdiff)(*(cv2.GaussianBlur(grey(image), (3, 3), 0) for image in (frame, background)))
    moved = cv2.dilate(cv2.threshold(change, 25, 255, cv2.THRESH_BINARY)[1], SQUARE)
    return moved, pair(lambda a, b: cv2.addWeighted(a, 0.95, b, 0.05, 0))(background, frame)


def segment(image):
    objects = cv2.morphologyEx(grey(image), cv2.MORPH_TOPHAT, element("rect", 31))
    return cv2.threshold(cv2.GaussianBlur(objects, (0, 0), 1.5), 0, 255, cv2.THRESH_OTSU)[1].astype(np.uint8)


def percentile_case(q, types):
    def expected(x):
        return np.percentile(x.astype(np.float64), q)

    return Case(f"percentile(image, {q})", expected, types, (1, 3), batch="whole", is_large=True)


CASES = [
    *CAMERA_CASES,
    percentile_case(37.5, ("u8", "i8", "u16", "i16", "i32", "f32")),
    percentile_case(0, ("u8",)),
    percentile_case(100, ("u16",)),
    percentile_case(61, ("f16", "u32")),
    morphology_case("open", 3, "rect", ("u8", "f32")),
    morphology_case("close", 5, "ellipse", ("u8", "u16")),
    morphology_case("tophat", 9, "rect", ("u8", "u16", "f32")),
    Case("adaptive_threshold(image)", adaptive_threshold, channels=(1, 3)),
    Case(
        "adaptive_threshold(image, 31, -2.5)",
        lambda image: adaptive_threshold(image, 31, -2.5),
        channels=(1,),
    ),
    Case("sauvola(image)", sauvola, ("u8", "u16"), (1, 3)),
    Case("sauvola(image, size = 25, k = 0.34)", lambda image: sauvola(image, 25, 0.34), channels=(1,)),
    Case("binarize(image)", binarize),
    Case("binarize(image, method = sauvola)", lambda image: binarize(image, sauvola), channels=(3,)),
    Case("sharpness(image)", sharpness, tolerance=ADDED_IN_F64, batch=None, results=2),
    # The Laplacian of u16 is f32, so the order of its variance's additions shows.
    Case("sharpness(image)", sharpness, ("u16",), batch=None, results=2, **REAL),
    Case("harris(image)", harris, ("u8", "f32"), (1, 3), Within(1e-7, 1e-5)),
    Case(
        "harris(image, size = 2, k = 0.06)",
        lambda image: harris(image, 2, 0.06),
        tolerance=Within(1e-7, 1e-5),
    ),
    # Rounding decides between neighbours whose responses are about equal, as a reflected border makes them.
    Case("corners(image)", corners, tolerance=Within(share=0.002), batch=None, size=at_least(40)),
    Case("motion(image, other)", motion, tolerance=BY_ONE, results=2),
    Case("segment(image)", segment, ("u16", "u8"), (1,)),
]
