"""Measures whole processes, from start to exit: files in and out, and compiling on first use."""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from cases import FULL_HD, Size
from inputs import photograph
from kernels import Row, attempt
from ours import Setup, run
from peer import BY_ONE, FLOATS, Within, wall_milliseconds
from PIL import Image

CHAIN = "gray | gaussian sigma=1.4 | sobel"


def median_ms(command: list[Any], repeats: int) -> float:
    return statistics.median(wall_milliseconds(lambda: run(command)) for _ in range(repeats))


def peak_megabytes(setup: Setup, command: list[Any]) -> float:
    """Through GNU time: a child of this process would start out with this process's peak."""
    report = setup.work / "peak.txt"
    run(["time", "--format=%M", f"--output={report}", *command])
    return int(report.read_text()) * 1024 / 1e6


def require(within: Within, ours: Any, theirs: Any) -> None:
    if problem := within.violation(np.asarray(ours), np.asarray(theirs)):
        raise RuntimeError(f"the outputs differ: {problem}")


def sobel_png(setup: Setup, size: Size, repeats: int) -> Row:
    import cv2

    source, ours, theirs, libpng = (
        setup.work / f"{name}.png" for name in ("source", "ours", "vips", "libpng")
    )
    image = photograph(setup.photo, size, "L")
    cv2.imwrite(str(source), image, [cv2.IMWRITE_PNG_COMPRESSION, 6])
    command = [setup.halide_run, "sobel", source, ours, f"--threads={setup.threads}"]
    run(command)
    result = np.asarray(Image.open(ours))
    gx, gy = (cv2.Sobel(image, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    require(BY_ONE, result, cv2.convertScaleAbs(cv2.magnitude(gx, gy)))
    cv2.imwrite(str(libpng), result, [cv2.IMWRITE_PNG_COMPRESSION, 6])

    def vips() -> Row:
        """For u8 it adds the two derivatives' sizes, each at half the precision, in place of the root."""
        peer = ["vips", "sobel", source, theirs, f"--vips-concurrency={setup.threads}"]
        run(peer)
        require(Within(2, share=0.02, margin=1), (np.abs(gx) + np.abs(gy)).clip(0, 255), Image.open(theirs))
        return {"ms": median_ms(peer, repeats)}

    figures = {
        "peak MB": peak_megabytes(setup, command),
        "file size over libpng's": ours.stat().st_size / libpng.stat().st_size,
    }
    return {
        "size": str(size),
        "ms": median_ms(command, repeats),
        "peers": {"vips": attempt(vips)},
        "figures": figures,
    }


def jpeg_folder(setup: Setup, count: int) -> Path:
    """Twenty different frames, each under many names."""
    folder = setup.work / f"jpegs-{count}"
    folder.mkdir()
    for index in range(count):
        path = folder / f"{index:04}.jpg"
        if index < 20:
            Image.fromarray(np.roll(photograph(setup.photo, FULL_HD, "RGB"), 90 * index, 1)).save(
                path, quality=90
            )
        else:
            os.link(folder / f"{index % 20:04}.jpg", path)
    return folder


def imagenet_folder(setup: Setup) -> Row:
    few, many = jpeg_folder(setup, 200), jpeg_folder(setup, 2000)
    with (
        tempfile.TemporaryDirectory(dir=setup.work) as ours,
        tempfile.TemporaryDirectory(dir=setup.work) as theirs,
    ):
        flags = [f"--out-dir={ours}", "--format=npy", f"--threads={setup.threads}"]
        command = [setup.halide_run, "imagenet", few, *flags]
        script = [sys.executable, Path(__file__).with_name("pillow_folder.py"), few, theirs, setup.threads]
        run(command)
        run(script)
        for path in Path(theirs).iterdir():
            require(FLOATS, np.load(next(Path(ours).glob(f"{path.stem}*.npy"))), np.load(path))
        row = {
            "size": str(FULL_HD),
            "ms": median_ms(command, 3),
            "peers": {"Pillow and NumPy": {"ms": median_ms(script, 3)}},
        }
        # Whether the allocator holds on to one more frame is decided by chance as a run starts.
        peak, peak_of_many = (
            max(peak_megabytes(setup, [setup.halide_run, "imagenet", folder, *flags]) for _ in range(5))
            for folder in (few, many)
        )
        growth = peak_of_many / peak
        return row | {"figures": {"peak MB": peak, "memory for 2,000 files over 200": growth}}


def tiny_run(setup: Setup, pipeline: str, cache: str) -> list[Any]:
    source = setup.work / "tiny.npy"
    np.save(source, photograph(setup.photo, Size(64, 64), "RGB"))
    return [
        "env",
        f"TILEWRIGHT_CACHE={cache}",
        setup.halide_run,
        pipeline,
        source,
        setup.work / "tiny-out.npy",
    ]


def first_use_ms(setup: Setup, pipeline: str) -> float:
    with tempfile.TemporaryDirectory(dir=setup.work) as cache:
        return median_ms(tiny_run(setup, pipeline, cache), 1)


def first_use(setup: Setup) -> Row:
    with tempfile.TemporaryDirectory(dir=setup.work) as cache:
        run(tiny_run(setup, CHAIN, cache))
        added = median_ms(tiny_run(setup, CHAIN, cache), 15) - median_ms(tiny_run(setup, "sobel", cache), 15)
    milliseconds = statistics.median(first_use_ms(setup, CHAIN) for _ in range(3))
    return {"size": "64x64", "ms": milliseconds, "figures": {"ms more than a built-in, once cached": added}}


def long_chain(setup: Setup) -> Row:
    stencils = ["gaussian size=3", "dilate", "box size=3", "erode", "median"]
    short, long = (
        first_use_ms(setup, " | ".join(["gray", *(stencils * 10)[: count - 1]])) for count in (10, 50)
    )
    return {"size": "64x64", "ms": long, "figures": {"time for 50 operators over 10": long / short}}


PROCESSES: dict[str, Callable[[Setup], Row]] = {
    "sobel_png": lambda setup: sobel_png(setup, Size(5472, 3648), 5),
    "sobel_small_png": lambda setup: sobel_png(setup, Size(512, 512), 21),
    "imagenet_folder": imagenet_folder,
    "first_use": first_use,
    "first_use_50": long_chain,
}


def measure_process(setup: Setup, name: str) -> Row:
    row = {"case": name, "group": "process", "target": "process", "size": "", "threads": setup.threads}
    return row | attempt(lambda: PROCESSES[name](setup))
