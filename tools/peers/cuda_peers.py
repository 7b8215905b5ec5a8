"""NPP, CUB and plain CUDA, on arrays that PyTorch holds."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from gpu_timing import time_in_turn, upload
from inputs import Array
from native import FUSED, entry_point, make_call
from peer import BY_ONE, EXACT, FLOATS, Peer, Ready, Task, Within

Adapter = Callable[[Array], Array]

# NPP replicates borders where we reflect them, and has its own kernels, pixel centres and rounding, so many
# of its results are only like ours.
INSIDE = Within(margin=16)
ROUNDED_INSIDE = Within(1, margin=16)
ALIKE = Within(3, share=0.02)
RESAMPLED = Within(8, share=0.08)


@cache
def scratch() -> torch.Tensor:
    return torch.empty(512 << 20, dtype=torch.uint8, device="cuda")


def start_native(
    library: str,
    name: str,
    folder: Path,
    task: Task,
    dtype: type | None = None,
    before: Adapter = np.asarray,
    after: Adapter = np.asarray,
) -> Ready:
    """`dtype` is the output's, if it is not ours; `before` and `after` turn our first input into the peer's,
    and its output into ours, outside the timing."""
    function = entry_point(library, name, folder)
    sets = upload(task._replace(inputs=[*map(before, task.inputs[:1]), *task.inputs[1:]]))
    blank = torch.from_numpy(np.zeros(task.like[0].shape, dtype or task.like[0].dtype)).cuda()
    outputs = [blank.clone() for _ in sets]

    def bind(inputs: list[torch.Tensor], output: torch.Tensor) -> Callable[[], None]:
        pointers = [tensor.data_ptr() for tensor in inputs]
        return partial(function, make_call(task, pointers, output.data_ptr(), scratch().data_ptr()))

    bind(sets[0], outputs[0])()
    return Ready([after(outputs[0].cpu().numpy())], lambda: time_in_turn([*map(bind, sets, outputs)]))


def hue_to(period: int, other: int) -> Adapter:
    def scale(hsv: Array) -> Array:
        scaled = hsv.copy()
        scaled[..., 0] = np.rint(hsv[..., 0] * np.float32(period / other))
        return scaled

    return scale


def cuda_peers(folder: Path) -> dict[str, list[Peer]]:
    def native(label: str, library: str, name: str, within: Within = EXACT, **options: object) -> Peer:
        return Peer(label, partial(start_native, library, name, folder, **options), within)  # type: ignore[arg-type]

    npp = partial(native, "NPP", "npp")
    tolerances = {
        EXACT: "lut convert add subtract multiply absdiff threshold crop pad flip transpose rgb channels "
        "to_chw erode dilate dilate_15 min max",
        BY_ONE: "gray",
        INSIDE: "correlate laplacian median median_5",
        ROUNDED_INSIDE: "box box_31",
        ALIKE: "nv12_to_rgb_709 divide blend gaussian warp_affine warp_perspective remap",
        RESAMPLED: "resize_nearest resize_linear resize_cubic resize_area resize_lanczos_pillow",
        Within(share=0.03): "edges",
    }
    return {
        **{name: [npp(name, within)] for within, names in tolerances.items() for name in names.split()},
        "sobel": [
            npp("sobel", ROUNDED_INSIDE, dtype=np.int16, after=lambda magnitude: magnitude.clip(0, 255)),
            native("plain CUDA", "cuda", "sobel"),
        ],
        "histogram": [native("CUB", "cuda", "histogram", dtype=np.int32)],
        **{name: [native("plain CUDA", "cuda", name, FUSED)] for name in ("mandelbrot", "mandelbrot_mask")},
        "rgb_to_hsv": [npp("rgb_to_hsv", ALIKE, after=hue_to(180, 255))],
        "hsv_to_rgb": [npp("hsv_to_rgb", ALIKE, before=hue_to(255, 180))],
        # NPP's derivatives may have the other sign.
        **{name: [Peer("NPP", npp(name).start, INSIDE, np.abs)] for name in ("sobel_x", "sobel_y")},
        "sum": [npp("sum", dtype=np.float64)],
        "mean": [npp("mean", FLOATS, dtype=np.float64)],
        "variance": [npp("variance", FLOATS, dtype=np.float64, after=np.square)],
    }
