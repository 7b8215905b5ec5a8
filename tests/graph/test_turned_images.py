"""Transposes and quarter turns, alone and fused, against NumPy. A CPU turns them in squares, tile by tile."""

import numpy as np
import pytest

# Below a square, exactly one, one more, and past a tile each way.
SIZES = [(1, 1), (15, 40), (40, 3), (16, 16), (17, 33), (259, 131)]
PIXELS = [("u8", ()), ("u8", (2,)), ("u8", (3,)), ("u8", (4,)), ("u16", (3,)), ("f32", ()), ("f32", (3,))]
DTYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}


def picture(shape, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(dtype)


def expect(results, *expected):
    for result, values in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, values, strict=True)


@pytest.mark.parametrize(("name", "channels"), PIXELS)
def test_every_pixel_size(run_graph, name, channels):
    text = f"""
        input a: {name}[{", ".join(["h", "w", *map(str, channels)])}]
        output transposed = transpose(a)
        output left = rotate90(a, 1)
        output right = rotate90(a, 3)
    """
    for size in SIZES:
        a = picture((*size, *channels), DTYPES[name])
        expect(run_graph(text, [a], count=3), a.swapaxes(0, 1), np.rot90(a, 1), np.rot90(a, 3))


def test_fused_with_other_work(run_graph):
    text = """
        input a: u8[h, w, 4]
        input b: u8[w, h, 4]
        output mixed = rotate90(a, 1) - b + transpose(a) * rotate90(a, 3)
        output reordered = channels(transpose(a), [2, 1, 0, 3])
        output part = transpose(a)[:, :, 1]
        output cut = rotate90(crop(a, 1, 2, w - 1, h - 2), 1)
        output doubled = transpose(a * 2)
    """
    for height, width in SIZES[1:]:
        a, b = picture((height, width, 4)), picture((width, height, 4), seed=1)
        turned, wide = a.swapaxes(0, 1), a.astype(np.int32)
        expect(
            run_graph(text, [a, b], count=5),
            np.rot90(wide, 1) - b + wide.swapaxes(0, 1) * np.rot90(wide, 3),
            turned[:, :, [2, 1, 0, 3]],
            turned[:, :, 1],
            np.rot90(a[2:, 1:], 1),
            wide.swapaxes(0, 1) * 2,
        )


def test_a_batch_under_another_tile_size(run_graph):
    a = picture((3, 150, 37, 1))
    knobs = ["--knob", "b.tile_x=70", "--knob", "b.tile_y=17"]
    expect(
        run_graph("input a: u8[n, h, w, 1]\noutput b = rotate90(a, 3)", [a], *knobs), np.rot90(a, 3, (1, 2))
    )
