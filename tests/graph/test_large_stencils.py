"""A GPU block computes the halo of a large stencil in shared memory, whatever its shape."""

import cv2
import numpy as np
import pytest

CHAIN = """
    input a: u8[h, w]
    output b = dilate(box(median(a), size = 10, border = constant), size = 9) ^ gaussian(a, size = 9)
"""
INTEGER_KERNEL = np.random.default_rng(0).integers(-2, 3, (15, 13))


def chain(a):
    smooth = cv2.blur(cv2.medianBlur(a, 3), (10, 10), borderType=cv2.BORDER_CONSTANT)
    return cv2.dilate(smooth, np.ones((9, 9))) ^ cv2.GaussianBlur(a, (9, 9), 0)


def correlation(image, kernel):
    padded = np.pad(image, [(side // 2, side // 2) for side in kernel.shape], "reflect")
    height, width = image.shape
    return sum(w * padded[y : y + height, x : x + width] for (y, x), w in np.ndenumerate(kernel) if w != 0)


@pytest.mark.parametrize(("columns", "rows"), [(3, 5), (8, 1)])
def test_any_block_of_any_threads(run_graph, target, columns, rows):
    if target == "cpu":
        pytest.skip("a CPU has no thread blocks")
    for size, block in [((3, 2), (2, 1)), ((70, 101), (2, 1)), ((70, 101), (5, 3)), ((41, 99), (32, 4))]:
        a = np.random.default_rng(0).integers(0, 256, size, np.uint8)
        knobs = zip(("columns", "rows", "block_x", "block_y"), (columns, rows, *block), strict=True)
        flags = [word for name, value in knobs for word in ("--knob", f"b.{name}={value}")]
        np.testing.assert_array_equal(run_graph(CHAIN, [a], f"--target={target}", *flags)[0], chain(a))


def test_a_large_kernel_under_a_stencil_skips_its_zeros(run_graph, target):
    a = np.random.default_rng(0).integers(0, 256, (45, 83)).astype(np.float32)
    a[20, 30] = np.inf
    text = f"input a: f32[h, w]\noutput b = dilate(correlate(a, kernel = {INTEGER_KERNEL.tolist()}))"
    expected = cv2.dilate(correlation(a, INTEGER_KERNEL).astype(np.float32), None)
    np.testing.assert_array_equal(run_graph(text, [a], f"--target={target}")[0], expected)


def test_a_group_too_large_for_any_shared_memory(run_graph, halide_compile, tmp_path, target):
    a = np.random.default_rng(0).random((30, 41, 4))
    text = "input a: f64[h, w, 4]\noutput b = box(box(box(a * a, size = 9), size = 9), size = 9)"
    expected = cv2.blur(cv2.blur(cv2.blur(a * a, (9, 9)), (9, 9)), (9, 9))
    np.testing.assert_allclose(run_graph(text, [a], f"--target={target}")[0], expected, rtol=1e-12)
    assert "GPUShared" not in halide_compile(tmp_path / "graph.tw", "--target=opencl", "--emit=html").stdout


def test_the_host_does_not_visit_each_block_to_size_its_memory(halide_compile):
    page = halide_compile("sauvola", "--input=u8[h,w]", "--target=cuda", "--emit=html").stdout
    assert "GPUShared" in page
    assert "shared_size" not in page
