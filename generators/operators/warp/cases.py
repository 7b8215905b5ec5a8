"""Warps, against OpenCV."""

import cv2
import numpy as np
from conformance import Case, known_value

from generators.operators.common.peers import (
    BORDERS,
    IMAGE_TYPES,
    size_of,
)

FILTERS = {"linear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST}
OWN_OPENCV = "opencv" if cv2.__version__.startswith("4.") else "opencv5"
LIBRARIES = ["opencv", "opencv5"]
SAMPLINGS = [("linear", border) for border in BORDERS] + [("nearest", "constant"), ("nearest", "reflect101")]


def farthest_position(matrix, size):
    y, x = np.indices(size).reshape(2, -1)
    positions = np.linalg.inv(matrix) @ [x, y, np.ones_like(x)]
    return abs(positions[:2] / positions[2]).max()


def any_matrix(rows):
    """A horizon may cross the image, but no position is past the bound in docs/limits.md, even in f32."""

    def make(random, image):
        height, width = size_of(image)
        matrix = np.eye(3)
        matrix[:2] = cv2.getRotationMatrix2D(
            (width / 2, height / 2), random.uniform(0, 360), random.uniform(0.4, 2)
        )
        matrix += random.normal(0, [[0.1, 0.1, 2], [0.1, 0.1, 2], [0.003, 0.003, 0]])
        is_too_far = rows == 3 and farthest_position(matrix, (height, width)) > 2**29
        return make(random, image) if is_too_far else matrix[:rows]

    return make


def options_of(name, like):
    return {"has_library": like == OWN_OPENCV, "group": name if like == "opencv" else f"{name}_{like}"}


def in_vectors(function, like):
    """OpenCV 5 rounds in another way in what is left of a row after its vectors, so that is cut off."""

    def call(image, matrix, size, **options):
        wider = (size[0] + 64 * (like == "opencv5"), size[1])
        return function(image, matrix, wider, **options)[:, : size[0]]

    return call


def warp_cases(name, opencv_function, rows, like):
    extras = {"matrix": (f"f64[{rows}, 3]", any_matrix(rows))}
    function, common = in_vectors(opencv_function, like), options_of(name, like)

    def case(filter_name, border):
        options = {"flags": FILTERS[filter_name], "borderMode": BORDERS[border], "borderValue": (7.3,) * 4}
        return Case(
            f"{name}(image, matrix, filter = {filter_name}, border = {border}, value = 7.3, like = {like})",
            lambda image, matrix: function(image, matrix, image.shape[1::-1], **options),
            IMAGE_TYPES,
            (1, 2, 3, 4),
            extras=extras,
            **common,
        )

    def each(images, matrices):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pairs = zip(images, matrices, strict=True)
        return np.stack([function(*pair, (131, 9), flags=flags, borderValue=(1, 2, 300)) for pair in pairs])

    literal = [[0.9, 0.2, 0.1], [-0.2, 0.9, 3], [0, 0.001, 1]][:rows]
    return [
        *(case(*sampling) for sampling in SAMPLINGS),
        Case(
            f"{name}(image, {literal}, like = {like})",
            lambda image: function(image, np.array(literal), image.shape[1::-1]),
            channels=(3,),
            **common,
        ),
        Case(
            f"{name}(images, matrices, 131, 9, direction = inverse, value = [1, 2, 300], like = {like})",
            lambda _, images, matrices: each(images, matrices),
            channels=(3,),
            batch=None,
            extras={
                "images": ("u8[n, h, w, 3]", lambda _, image: np.stack([image, 255 - image])),
                "matrices": (
                    f"f64[n, {rows}, 3]",
                    lambda random, image: np.stack([any_matrix(rows)(random, image) for _ in range(2)]),
                ),
            },
            **common,
        ),
    ]


def horizon_case():
    """Near its horizon a homography's positions fill 32 bits, and their fractions still weigh the pixels."""
    image = np.random.default_rng(0).integers(0, 256, (5, 40), np.uint8)
    matrix = [[2000000.3, 0, 10000000], [0, -20000000.7, 0], [0, 0, 1]]
    options = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REFLECT_101}
    return known_value(
        f"warp_perspective(image, {matrix}, direction = inverse, border = reflect101)",
        image,
        cv2.warpPerspective(image, np.array(matrix), (40, 5), **options),
        has_library=OWN_OPENCV == "opencv",
    )


def any_map(random, image):
    positions = random.uniform(-20, max(size_of(image)) + 20, (23, 45)).astype(np.float32)
    positions[1] = np.round(positions[1] * 64) / 64
    positions[2] = np.round(positions[2] * 2) / 2
    return positions


def remap_case(filter_name, border, like):
    def expected(image, *maps):
        wider = [np.pad(positions, [(0, 0), (0, 64)]) for positions in maps]  # see in_vectors
        return cv2.remap(image, *wider, FILTERS[filter_name], borderMode=BORDERS[border])[:, :-64]

    return Case(
        f"remap(image, xs, ys, filter = {filter_name}, border = {border}, like = {like})",
        expected,
        IMAGE_TYPES,
        extras={"xs": ("f32[rows, columns]", any_map), "ys": ("f32[rows, columns]", any_map)},
        **options_of("remap", like),
    )


STRIPES = np.uint8([[0, 255, 0, 255]] * 2)

CASES = [
    *(case for like in LIBRARIES for case in warp_cases("warp_affine", cv2.warpAffine, 2, like)),
    *(case for like in LIBRARIES for case in warp_cases("warp_perspective", cv2.warpPerspective, 3, like)),
    horizon_case(),
    *(remap_case(*sampling, like) for like in LIBRARIES for sampling in SAMPLINGS),
    # A singular matrix has the inverse 0.
    known_value(f"warp_affine(image, {[[0, 0, 0]] * 2})", np.uint8([[5, 9]]), np.uint8([[5, 5]])),
    known_value(f"warp_perspective(image, {[[0, 0, 0]] * 3})", np.uint8([[5, 9]]), np.uint8([[5, 5]])),
    # OpenCV 5 does not snap to 1/32 of a pixel.
    known_value("warp_affine(image, [[1, 0, 0.11], [0, 1, 0]])", STRIPES, np.uint8([[0, 223, 32, 223]] * 2)),
    known_value(
        "warp_affine(image, [[1, 0, 0.11], [0, 1, 0]], like = opencv5)",
        STRIPES,
        np.uint8([[0, 227, 28, 227]] * 2),
    ),
    # Positions that are no numbers, or that no integer holds, lie outside.
    known_value(
        "remap(u8([[7, 9]]), image, 0, value = 1)",
        np.float32([[np.nan, np.inf, -1e30, 0.5]]),
        np.uint8([[1, 1, 1, 8]]),
    ),
    # The reflections repeat every 6 pixels, and 2^30, at which a position is held, is 4 past a multiple of 6.
    known_value(
        "remap(u8([[5, 6, 7, 8]]), image, 0, filter = nearest, border = reflect101, like = opencv5)",
        np.float32([[6e8, 1.5e9, -1.5e9, 3e9]]),
        np.uint8([[5, 7, 7, 7]]),
    ),
]
