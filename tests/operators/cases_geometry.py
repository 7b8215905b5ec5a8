"""Warps, changes of layout and preprocessing, against OpenCV and NumPy."""

import cv2
import numpy as np
from cases_resize import TYPES, size_of
from cases_stencils import BORDERS
from conformance import Case, Within, known_value
from PIL import Image

FILTERS = {"linear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST}
SAMPLINGS = [("linear", border) for border in BORDERS] + [("nearest", "constant"), ("nearest", "reflect101")]
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def any_matrix(rows):
    def make(random, image):
        height, width = size_of(image)
        matrix = np.eye(3)
        matrix[:2] = cv2.getRotationMatrix2D(
            (width / 2, height / 2), random.uniform(0, 360), random.uniform(0.4, 2)
        )
        return (matrix + random.normal(0, [[0.1, 0.1, 2], [0.1, 0.1, 2], [0.003, 0.003, 0]]))[:rows]

    return make


def warp_cases(name, function, rows):
    extras = {"matrix": (f"f64[{rows}, 3]", any_matrix(rows))}

    def case(filter_name, border):
        options = {"flags": FILTERS[filter_name], "borderMode": BORDERS[border], "borderValue": (7.3,) * 4}
        return Case(
            f"{name}(image, matrix, filter = {filter_name}, border = {border}, value = 7.3)",
            lambda image, matrix: function(image, matrix, image.shape[1::-1], **options),
            TYPES,
            extras=extras,
        )

    def each(images, matrices):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pairs = zip(images, matrices, strict=True)
        return np.stack([function(*pair, (131, 9), flags=flags, borderValue=(1, 2, 300)) for pair in pairs])

    literal = [[0.9, 0.2, 0.1], [-0.2, 0.9, 3], [0, 0.001, 1]][:rows]
    return [
        *(case(*sampling) for sampling in SAMPLINGS),
        Case(
            f"{name}(image, {literal})",
            lambda image: function(image, np.array(literal), image.shape[1::-1]),
            channels=(3,),
        ),
        Case(
            f"{name}(images, matrices, 131, 9, direction = inverse, value = [1, 2, 300])",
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
        ),
        known_value(f"{name}(image, {[[0, 0, 0]] * rows})", np.uint8([[5, 9]]), np.uint8([[5, 5]])),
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
    )


def any_map(random, image):
    positions = random.uniform(-20, max(size_of(image)) + 20, (23, 45)).astype(np.float32)
    positions[1] = np.round(positions[1] * 64) / 64
    positions[2] = np.round(positions[2] * 2) / 2
    return positions


def remap_case(filter_name, border):
    return Case(
        f"remap(image, xs, ys, filter = {filter_name}, border = {border})",
        lambda image, xs, ys: cv2.remap(image, xs, ys, FILTERS[filter_name], borderMode=BORDERS[border]),
        TYPES,
        extras={"xs": ("f32[rows, columns]", any_map), "ys": ("f32[rows, columns]", any_map)},
    )


def pad_case(border):
    return Case(
        f"pad(image, top = 3, bottom = 11, left = 40, right = 1, border = {border}, value = 114)",
        lambda image: cv2.copyMakeBorder(image, 3, 11, 40, 1, BORDERS[border], value=(114,) * 4),
        TYPES,
    )


def middle(image):
    height, width = image.shape[:2]
    return image[height // 3 :, width // 4 :][: (height + 1) // 2, : (width + 1) // 2]


def any_chroma(random, luma):
    height, width = size_of(luma)
    return random.integers(0, 256, (*luma.shape[:-3], (height + 1) // 2, (width + 1) // 2, 2), np.uint8)


def opencv_nv12(luma, chroma):
    """OpenCV takes only even sizes."""
    height, width = luma.shape
    even = np.pad(luma, [(0, height % 2), (0, width % 2)])
    return cv2.cvtColorTwoPlane(even, chroma, cv2.COLOR_YUV2RGB_NV12)[:height, :width]


def standard_nv12_case(matrix, red, blue, value_range):
    """Inverts the standard's own definition of Y, Cb and Cr."""
    weights = np.array([red, 1 - red - blue, blue])
    forward = np.array(
        [weights, ([0, 0, 1] - weights) / (2 - 2 * blue), ([1, 0, 0] - weights) / (2 - 2 * red)]
    )
    black, spans = (16, [219, 224, 224]) if value_range == "limited" else (0, 255)

    def expected(luma, chroma):
        chroma = chroma.repeat(2, 0).repeat(2, 1)[: luma.shape[0], : luma.shape[1]]
        unit = np.dstack([np.maximum(luma - float(black), 0), chroma - 128.0]) / spans
        return np.round(255 * unit @ np.linalg.inv(forward).T).clip(0, 255).astype(np.uint8)

    return Case(
        f"nv12_to_rgb(image, uv, matrix = {matrix}, range = {value_range})",
        expected,
        channels=(1,),
        tolerance=Within(1),
        batch=None,
        extras={"uv": ("u8[rows, columns, 2]", any_chroma)},
    )


def normalized(image, mean, std):
    """The steps of torchvision's ToTensor and Normalize."""
    white = 1 if image.dtype == np.float32 else np.iinfo(image.dtype).max
    return (image.astype(np.float32) / np.float32(white) - np.float32(mean)) / np.float32(std)


CASES = [
    *warp_cases("warp_affine", cv2.warpAffine, 2),
    *warp_cases("warp_perspective", cv2.warpPerspective, 3),
    horizon_case(),
    *(remap_case(*sampling) for sampling in SAMPLINGS),
    # Positions that are no numbers, or that no integer holds, lie outside.
    known_value(
        "remap(u8([[7, 9]]), image, 0, value = 1)",
        np.float32([[np.nan, np.inf, -1e30, 0.5]]),
        np.uint8([[1, 1, 1, 8]]),
    ),
    Case(
        "crop(image, width(image) // 4, height(image) // 3, "
        "(width(image) + 1) // 2, (height(image) + 1) // 2)",
        middle,
        TYPES,
    ),
    *(pad_case(border) for border in BORDERS),
    Case(
        "pad(image, left = width(image), value = [1, 2.5, 300])",
        lambda image: cv2.copyMakeBorder(
            image, 0, 0, image.shape[1], 0, cv2.BORDER_CONSTANT, value=(1, 2.5, 300)
        ),
        (*TYPES, "i16", "f64"),
        (3,),
    ),
    Case("flip(image)", np.fliplr, TYPES),
    Case("flip(image, direction = vertical)", np.flipud),
    Case("flip(image, direction = both)", lambda image: np.flip(image, (0, 1))),
    Case("transpose(image)", lambda image: image.swapaxes(0, 1), (*TYPES, "i64")),
    *(
        Case(f"rotate90(image, {turns})", lambda image, k=turns: np.rot90(image, k), TYPES)
        for turns in (1, 2, -1)
    ),
    Case("channels(image, [2, 1, 0])", lambda image: image[..., [2, 1, 0]], TYPES, (3, 4)),
    Case("channels(image, [1, 2, 1])", lambda image: image[..., [1, 2, 1]], ("u8",), (3,)),
    Case("channels(image, 1)", lambda image: image[..., 1], TYPES, (2, 3, 4)),
    Case("channels(image, [0, 0, 0, 0])", lambda image: np.atleast_3d(image)[..., [0, 0, 0, 0]]),
    Case(
        "rgb(image)", lambda image: np.asarray(Image.fromarray(image).convert("RGB")), channels=(1, 2, 3, 4)
    ),
    Case("rgb(image, order = bgr)", lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGB), TYPES, (3, 4)),
    Case(
        "to_chw(image)",
        lambda image: np.moveaxis(np.atleast_3d(image), -1, -3),
        TYPES,
        batch="whole",
    ),
    Case(
        "nv12_to_rgb(image, uv)",
        opencv_nv12,
        channels=(1,),
        batch=None,
        extras={"uv": ("u8[rows, columns, 2]", any_chroma)},
    ),
    standard_nv12_case("bt601", 0.299, 0.114, "full"),
    standard_nv12_case("bt709", 0.2126, 0.0722, "limited"),
    standard_nv12_case("bt709", 0.2126, 0.0722, "full"),
    Case(f"normalize(image, {MEAN}, {STD})", lambda image: normalized(image, MEAN, STD), TYPES, (3,)),
    Case("normalize(image, std = 0.3)", lambda image: normalized(image, 0, 0.3), TYPES),
]
