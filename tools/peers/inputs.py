"""The cases' inputs: a photograph at each size, and seeded data. They are kept as .npy files."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from cases import Size
from numpy.typing import NDArray
from PIL import Image

Array = NDArray
BATCH = 32
BOXES = 32


@cache
def photograph(path: Path, size: Size, mode: str) -> Array:
    with Image.open(path) as picture:
        return np.asarray(picture.convert(mode).resize(size, Image.Resampling.BICUBIC))


def next_frame(image: Array) -> Array:
    return np.roll(image, (3, 5), (0, 1))


def random_floats(size: Size, seed: int) -> Array:
    return np.random.default_rng(seed).random((size.height, size.width), np.float32)


def hsv(path: Path, size: Size) -> Array:
    """OpenCV's u8 hue runs to 179."""
    image = photograph(path, size, "HSV").copy()
    image[..., 0] = image[..., 0].astype(np.uint16) * 180 // 256
    return image


def chroma(path: Path, size: Size) -> Array:
    return photograph(path, Size(size.width // 2, size.height // 2), "YCbCr")[..., 1:].copy()


def boxes(size: Size) -> Array:
    random = np.random.default_rng(0)
    corner = random.uniform(0, 0.7, (BOXES, 2))
    return (np.hstack([corner, corner + random.uniform(0.05, 0.3, (BOXES, 2))]) * [*size, *size]).astype(
        np.int32
    )


def lens_map(size: Size, axis: int) -> Array:
    """Where each pixel comes from, under a mild barrel distortion."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in size), sparse=True)
    return (((x, y)[axis] * (0.9 + 0.04 * (x * x + y * y)) + 1) * (size[axis] - 1) / 2).astype(np.float32)


MAKERS: dict[str, Callable[[Path, Size], Array]] = {
    "rgb": lambda path, size: photograph(path, size, "RGB"),
    "grey": lambda path, size: photograph(path, size, "L"),
    "other_grey": lambda path, size: next_frame(photograph(path, size, "L")),
    "luma": lambda path, size: photograph(path, size, "L").clip(16, 235),
    "u16": lambda path, size: photograph(path, size, "L") * np.uint16(257),
    "batch": lambda path, size: np.stack(
        [np.roll(photograph(path, size, "RGB"), 7 * n, 1) for n in range(BATCH)]
    ),
    "hsv": hsv,
    "chroma": chroma,
    "random": lambda _, size: np.random.default_rng(0).integers(0, 256, (size.height, size.width), np.uint8),
    "random_u16": lambda _, size: np.random.default_rng(0).integers(
        0, 1 << 16, (size.height, size.width), np.uint16
    ),
    "constant": lambda _, size: np.full((size.height, size.width), 77, np.uint8),
    "f32": lambda _, size: random_floats(size, 1),
    "other_f32": lambda _, size: random_floats(size, 2),
    "f32_columns": lambda _, size: np.asfortranarray(random_floats(size, 1)),
    "other_f32_columns": lambda _, size: np.asfortranarray(random_floats(size, 2)),
    "table": lambda _, size: np.random.default_rng(0).permutation(256).astype(np.uint8),
    "boxes": lambda _, size: boxes(size),
    "map_x": lambda _, size: lens_map(size, 0),
    "map_y": lambda _, size: lens_map(size, 1),
}


def input_file(kind: str, size: Size, photo: Path, folder: Path) -> Path:
    path = folder / f"{kind}-{size}.npy"
    if not path.exists():
        np.save(path, MAKERS[kind](photo, size))
    return path


def input_type(kind: str, position: int, photo: Path) -> str:
    """Such as u8[s0_0, s0_1, 3]. As when halide_run compiles for a file, only the channels are constant."""
    sample = MAKERS[kind](photo, Size(16, 16))
    axes = [f"s{position}_{axis}" for axis in range(sample.ndim)]
    if sample.ndim > 1 and sample.shape[-1] <= 4:
        axes[-1] = str(sample.shape[-1])
    return f"{sample.dtype.kind}{8 * sample.itemsize}[{', '.join(axes)}]"
