"""The speeds that the project holds itself to, judged from measured rows."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

Row = dict[str, Any]
Figure = Callable[[list[Row]], float | None]
FULL_HD, ULTRA_HD, LARGE, ODD = "1920x1080", "3840x2160", "8192x4096", "8191x4095"
INSTALLATION, MOST_SLOWDOWN = "the other installation", 1.05


class Goal(NamedTuple):
    text: str
    figure: Figure
    bound: float
    at_most: bool = False

    def is_met(self, value: float) -> bool:
        return value <= self.bound if self.at_most else value >= self.bound


def fastest(row: Row, prefix: str = "", among: str = "peers") -> tuple[str, float] | None:
    timed = [
        (result["ms"], name)
        for name, result in row.get(among, {}).items()
        if "ms" in result and name.startswith(prefix)
    ]
    return min(timed)[::-1] if timed else None


def speed_up(row: Row, prefix: str = "", among: str = "peers") -> float | None:
    other = fastest(row, prefix, among)
    return other[1] / row["ms"] if other else None


def select(rows: list[Row], **wanted: str) -> list[Row]:
    return [
        row
        for row in rows
        if "ms" in row and all(row[key] == value for key, value in wanted.items() if value)
    ]


def summary(
    reduce: Callable[[list[float]], float], of: Callable[[Row], float | None], **wanted: str
) -> Figure:
    def figure(rows: list[Row]) -> float | None:
        values = [value for row in select(rows, **wanted) if (value := of(row)) is not None]
        return reduce(values) if values else None

    return figure


def beats(case: str, target: str, size: str, peer: str, bound: float, among: str = "peers") -> Goal:
    figure = summary(min, lambda row: speed_up(row, peer, among), case=case, target=target, size=size)
    return Goal(f"{case}, {target}, {size or 'any size'}: speed over {peer}", figure, bound)


def limit(case: str, name: str, bound: float) -> Goal:
    figure = summary(max, lambda row: row["ms"] if name == "ms" else row["figures"][name], case=case)
    return Goal(f"{case}: {name}", figure, bound, at_most=True)


def odd_size_cost(rows: list[Row]) -> float | None:
    odd, even = (select(rows, case="sobel", target="cuda", size=size) for size in (ODD, LARGE))
    return odd[0]["ms"] / even[0]["ms"] if odd and even else None


def scaling(case: str, size: str, bound: float) -> Goal:
    def on_16_threads(row: Row) -> float | None:
        return speed_up(row, "one thread", "alternatives") if row["threads"] == 16 else None

    return Goal(
        f"{case}, cpu, {size}: speed of 16 threads over one",
        summary(min, on_16_threads, case=case, target="cpu", size=size),
        bound,
    )


def over_libraries(row: Row, peer: str = "") -> float | None:
    return None if INSTALLATION in row.get("peers", {}) else speed_up(row, peer)


def unless_like_a_copy(row: Row) -> float | None:
    return over_libraries(row) if row["ms"] > 1.1 * row.get("copy_ms", 0) else None


def group_goals(
    group: str, target: str, peer: str, mean: float, least: float | None = None
) -> Iterator[Goal]:
    def over(reduce: Callable[[Iterable[float]], float]) -> Figure:
        return summary(reduce, lambda row: over_libraries(row, peer), group=group, target=target)

    yield Goal(
        f"{group}s, {target}: geometric mean of speed over {peer or 'the fastest peer'}",
        over(statistics.geometric_mean),
        mean,
    )
    if least is not None:
        yield Goal(f"{group}s, {target}: least speed over {peer}", over(min), least)


def copy_share(row: Row) -> float:
    return row["copy_ms"] / row["ms"]


def opencl_cost(row: Row) -> float | None:
    return speed_up(row, "OpenCL", "alternatives")


def at_large(case: str, what: str, of: Callable[[Row], float], bound: float) -> Goal:
    figure = summary(max, of, case=case, target="cuda", size=LARGE)
    return Goal(f"{case}, cuda, {LARGE}: {what}", figure, bound, at_most=True)


# For an H200.
COPIES = {"sobel": 1.4, "gaussian": 1.5, "box": 1.5, "open": 1.5, "tophat": 1.5, "median": 2}
MICROSECONDS = {"edges": 70, "motion": 70, "binarize": 150, "sauvola": 250, "thumbnail": 250, "unsharp": 300}
MICROSECONDS |= {"segment": 600, "otsu_u16": 300}

GOALS = [
    Goal(
        f"least speed over {INSTALLATION}",
        summary(min, lambda row: speed_up(row, INSTALLATION)),
        1 / MOST_SLOWDOWN,
    ),
    Goal(
        "cpu: least speed over the fastest peer, unless within 1.1 of a copy's time",
        summary(min, unless_like_a_copy, target="cpu"),
        0.95,
    ),
    *(
        beats(f"resize_{name}_{like}", "cpu", "", peer, bound)
        for like, peer, bound in [
            ("torchvision", "torchvision", 1.3),
            ("torchvision", "fast_image_resize", 1),
            ("pillow", "torchvision", 1),
            ("pillow13", "torchvision", 1),
        ]
        for name in ("linear", "cubic")
    ),
    *(
        beats(f"{name}_opencv5", "cpu", "", "OpenCV", 2)
        for name in ("warp_affine", "warp_perspective", "remap")
    ),
    beats("sobel", "cpu", ULTRA_HD, "OpenCV", 8),
    beats("sobel", "cuda", LARGE, "NPP", 2.5),
    beats("sobel", "cuda", LARGE, "torch.compile", 2),
    Goal(f"sobel, cuda: time at {ODD} over {LARGE}", odd_size_cost, 1.15, at_most=True),
    *(
        at_large(case, "time over a copy's", lambda row: 1 / copy_share(row), bound)
        for case, bound in COPIES.items()
    ),
    *(at_large(case, "µs", lambda row: 1000 * row["ms"], bound) for case, bound in MICROSECONDS.items()),
    Goal("cuda: least speed over the fastest peer", summary(min, over_libraries, target="cuda"), 0.95),
    Goal(
        "operators, cuda: median of speed over NPP",
        summary(statistics.median, lambda row: over_libraries(row, "NPP"), group="operator", target="cuda"),
        1.7,
    ),
    *(beats(case, "cpu", "", "OpenCV", 1.2) for case in ("histogram", "histogram_constant")),
    *(beats(case, "cuda", LARGE, "CUB", 1) for case in ("histogram_random", "histogram_constant")),
    beats("mandelbrot", "cpu", "", "scalar C++", 6),
    beats("mandelbrot", "cuda", "", "plain CUDA", 1),
    *(
        Goal(
            f"{case}, {target}, {LARGE}: share of a copy's bandwidth",
            summary(min, copy_share, case=case, target=target, size=LARGE),
            0.85,
        )
        for target in ("cpu", "cuda")
        for case in ("add_f32", "add_f32_columns")
    ),
    *(
        beats(case, target, "", "autoscheduler", 1, "alternatives")
        for case in ("sobel", "histogram")
        for target in ("cpu", "cuda")
    ),
    scaling("sobel", LARGE, 8),
    scaling("mandelbrot", FULL_HD, 12),
    beats("edges", "cpu", ULTRA_HD, "OpenCV", 4),
    beats("edges", "cuda", LARGE, "NPP", 3),
    beats("edges", "cuda", LARGE, "torch.compile", 1),
    beats("letterbox", "cpu", FULL_HD, "OpenCV", 3),
    beats("imagenet", "cpu", "", "Pillow", 4),
    *(beats(case, "cpu", "", "OpenCV", 2) for case in ("binarize", "sharpness", "motion", "corners")),
    beats("letterbox_batch", "cuda", FULL_HD, "PyTorch", 8),
    beats("letterbox_batch", "cuda", FULL_HD, "torch.compile", 1),
    *group_goals("operator", "cpu", "", 1.9),
    *group_goals("operator", "cuda", "NPP", 1.5, 0.8),
    *group_goals("job", "cpu", "", 3.2),
    *group_goals("job", "cuda", "torch.compile", 1.3),
    Goal(
        "OpenCL's time over CUDA's: geometric mean",
        summary(statistics.geometric_mean, opencl_cost, target="cuda"),
        1.5,
        at_most=True,
    ),
    Goal("OpenCL's time over CUDA's: greatest", summary(max, opencl_cost, target="cuda"), 1.25, at_most=True),
    beats("sobel_png", "process", "", "vips", 3),
    limit("sobel_png", "peak MB", 100),
    limit("sobel_png", "file size over libpng's", 1.15),
    limit("sobel_small_png", "ms", 20),
    beats("imagenet_folder", "process", "", "Pillow", 1.5),
    limit("imagenet_folder", "memory for 2,000 files over 200", 1.1),
    limit("first_use", "ms", 4000),
    limit("first_use", "ms more than a built-in, once cached", 10),
    limit("first_use_50", "time for 50 operators over 10", 6),
]
