"""Eager PyTorch and torch.compile."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch_steps as steps
from cases import STD
from gpu_timing import time_in_turn, upload
from peer import BY_ONE, EXACT, FLOATS, Peer, Ready, Task, Within, as_list


class Steps(NamedTuple):
    function: Callable[..., Any]
    within: Within = EXACT
    compiled: bool = True  # a single operation gains nothing from compiling


# These peers skip the rounding to u8 between steps, which is to their advantage.
UNROUNDED = Within(2 / 255)
UNROUNDED_NORMALIZED = Within(2 / 255 / min(STD))
STEPS = {
    "sobel": Steps(steps.sobel, BY_ONE),
    "edges": Steps(steps.edges, Within(share=1e-4)),
    "add_f32": Steps(torch.add, compiled=False),
    "subtract_f32": Steps(torch.sub, compiled=False),
    "multiply_f32": Steps(torch.mul, compiled=False),
    "minimum": Steps(torch.minimum, compiled=False),
    "maximum": Steps(torch.maximum, compiled=False),
    "rotate90": Steps(lambda image: torch.rot90(image).contiguous()),
    "normalize": Steps(
        lambda image: steps.normalized_planes(image.permute(2, 0, 1)).permute(1, 2, 0).contiguous(), FLOATS
    ),
    "resize_linear_pillow": Steps(steps.resize_linear_pillow, BY_ONE),
    "crop_resize": Steps(steps.crop_resize, BY_ONE),
    "otsu": Steps(lambda image: steps.above_otsu(image, 256)),
    "equalize": Steps(steps.equalize, BY_ONE),
    "letterbox": Steps(steps.letterbox, UNROUNDED),
    "letterbox_nv12": Steps(steps.letterbox_nv12, UNROUNDED),
    "imagenet": Steps(steps.imagenet, UNROUNDED_NORMALIZED),
    "crops": Steps(steps.crops, UNROUNDED_NORMALIZED),
    "binarize": Steps(steps.binarize, Within(share=1e-4)),
    "sharpness": Steps(steps.sharpness, Within(1e-6, relative=1e-3)),
    "corners": Steps(steps.corners, Within(share=1e-4)),
    "motion": Steps(steps.motion, BY_ONE),
    "segment": Steps(steps.segment, Within(share=1e-3)),
}


def start(function: Callable[..., Any], task: Task) -> Ready:
    sets = upload(task)
    held: list[Any] = [None] * len(sets)

    # Results are held for a turn, or the allocator would hand out the same, cached, memory every time.
    def call(turn: int) -> None:
        held[turn] = None
        held[turn] = function(*sets[turn])

    calls = [partial(call, turn) for turn in range(len(sets))]
    for first_turn in calls:
        first_turn()
    return Ready([output.cpu().numpy() for output in as_list(held[0])], lambda: time_in_turn(calls))


def start_compiled(function: Callable[..., Any], task: Task) -> Ready:
    return start(torch.compile(function, dynamic=False), task)


def compile_once(name: str, files: list[Path]) -> None:
    torch.compile(STEPS[name].function, dynamic=False)(
        *(torch.from_numpy(np.load(file)).cuda() for file in files)
    )


def compile_ahead(work: list[tuple[str, list[Path]]], processes: int) -> None:
    """Fills torch.compile's cache on disk from many processes. A failure shows later, when measuring."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    wanted = [(name, files) for name, files in work if name in STEPS and STEPS[name].compiled]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        wait([pool.submit(compile_once, *item) for item in reversed(wanted)])


def peers_for(entry: Steps) -> list[Peer]:
    eager = Peer("PyTorch", partial(start, entry.function), entry.within)
    compiled = Peer("torch.compile", partial(start_compiled, entry.function), entry.within)
    return [eager, compiled] if entry.compiled else [eager]


PEERS = {name: peers_for(entry) for name, entry in STEPS.items()}
