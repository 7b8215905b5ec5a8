"""Seeded random graphs give the reference's results, fused and unfused. TILEWRIGHT_MATRIX=all runs more."""

import os
import random

import numpy as np
import pytest

SEEDS = range(60 if os.environ.get("TILEWRIGHT_MATRIX") == "all" else 3)
SIZES = [(1, 1), (2, 131), (67, 3), (33, 65), (129, 263)]

# Each takes u8 images of one size, A and B, and gives another. All are exact on every target.
STENCILS = [
    "gaussian(A, size = 3, border = BORDER)",
    "gaussian(A, size = 5, border = BORDER)",
    "gaussian(A, sigma = 1.7, border = BORDER)",
    "box(A, size = 3, border = BORDER)",
    "box(A, size = 13, border = BORDER)",
    "u8(abs(sobel_x(A, border = BORDER)))",
    "u8(laplacian(A, border = BORDER) + 128)",
    "correlate(A, kernel = [[1, 0, -1], [0, 2, 0], [0, -1, 0]], width = 3, border = BORDER)",
    "median(A)",
    "erode(A, size = 2)",
    "dilate(A, size = 5, shape = ellipse)",
]
OTHERS = [
    "add(A, B // 3)",
    "absdiff(A, B)",
    "u8((A * 3 + B + level) % 256)",
    "select(A > B, A ^ B, A)",
    "u8(sqrt(A * B) * 0.9 + 11.5)",
    "u8(loop 6 (x = i32(A)) while x < 200 { next x + B // 8 + 1 })",
    "flip(A)",
    "A[::-1]",
    "pad(A, top = 2, left = 3, border = BORDER)[:h, 1:w + 1]",
    "transpose(dilate(transpose(A), size = 2))",
    "resize(resize(A, width = w // 2 + 1, height = h + 3), width = w, height = h, filter = nearest)",
    "u8(A - min(B) + sum(B) % 7)",
    "maximum(A, B[0])",
]
GREY_ONLY = ["sobel(A, border = BORDER)", "equalize(A)", "threshold(A, level = level) ^ B"]


def random_graph(seed, size=("h", "w")):
    """Returns the text and the input's channel axis, if any. Operands are mostly the latest value, which
    makes chains to fuse, and sometimes an earlier one, which makes forks and joins."""
    choose = random.Random(seed)
    channels = choose.choice([(), (3,), (3,), (4,)])
    is_grey = not channels or choose.random() < 0.5
    lines = [f"input image: u8[{', '.join(map(str, size + channels))}]", "param level = 90"]
    lines += [] if "h" in size else [f"h, w = {size}"]
    lines.append(f"v0 = {'gray(image)' if is_grey else 'image'}")
    count = choose.randint(4, 8)
    for index in range(1, count + 1):
        step = choose.choice(STENCILS if choose.random() < 0.5 else OTHERS + GREY_ONLY * is_grey)
        step = step.replace("BORDER", choose.choice(["reflect101", "replicate", "constant"]))
        lines.append(
            f"v{index} = {step.replace('A', f'v{index - 1}').replace('B', f'v{choose.randrange(index)}')}"
        )
    other = f"v{choose.randrange(1, count)}"
    lines += [
        f"output first = v{count}",
        f"output second = {choose.choice([other, f'histogram({other})', f'max({other})'])}",
    ]
    return "\n".join(lines) + "\n", channels


@pytest.mark.parametrize("seed", SEEDS)
def test_fused_unfused_and_reference_agree(run_graph, target, seed):
    text, channels = random_graph(seed)
    for size in SIZES:
        image = np.random.default_rng(seed).integers(0, 256, (*size, *channels), np.uint8)
        expected = run_graph(text, [image], "--target=reference", count=2)
        for knobs in ([], ["--knob", "store=whole"]):
            actual = run_graph(text, [image], f"--target={target}", *knobs, count=2)
            for ours, right in zip(actual, expected, strict=True):
                np.testing.assert_array_equal(
                    ours, right, f"at {size}, {'unfused' if knobs else 'fused'}:\n{text}", strict=True
                )


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_sizes_that_are_known_when_compiling(run_graph, target, seed):
    size = tuple(random.Random(seed).choices([1, 2, 3, 5, 7, 13, 35], k=2))
    text, channels = random_graph(seed, size)
    image = np.random.default_rng(seed).integers(0, 256, size + channels, np.uint8)
    results = (run_graph(text, [image], f"--target={name}", count=2) for name in (target, "reference"))
    for ours, right in zip(*results, strict=True):
        np.testing.assert_array_equal(ours, right, text, strict=True)
