"""A CPU fills the margins of `pad` with vectors, as far as the first reflection reaches."""

import numpy as np
import pytest

MODES = {"reflect101": "reflect", "replicate": "edge", "constant": "constant"}


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("channels", [1, 3])
def test_margins_narrower_and_wider_than_the_image(run_graph, border, channels):
    text = f"""
        input a: u8[h, w, {channels}]
        output b = pad(a, top = 1, left = 300, right = 290, border = {border})
    """
    for width in (1, 2, 65, 100, 290, 291, 292, 301, 400):
        a = np.random.default_rng(width).integers(0, 256, (3, width, channels), np.uint8)
        expected = np.pad(a, [(1, 0), (300, 290), (0, 0)], MODES[border])
        for columns in (256, 16384):
            np.testing.assert_array_equal(run_graph(text, [a], "--knob", f"b.tile_x={columns}")[0], expected)


def test_a_reflected_margin_under_a_flip(run_graph):
    a = np.random.default_rng(0).integers(0, 128, (3, 90), np.uint8)
    text = """
        input a: u8[h, w]
        b = flip(pad(a, left = 50, right = 35, border = reflect101))
        output c = add(b, b)
    """
    expected = 2 * np.pad(a, [(0, 0), (50, 35)], "reflect")[:, ::-1]
    np.testing.assert_array_equal(run_graph(text, [a])[0], expected)
