"""Times work on the GPU as `halide_run bench` does: by events, in batches that wait behind a copy until they
are all queued, over enough sets of arrays that none is still in the L2 cache."""

import itertools
import math
import statistics
from collections.abc import Callable, Sequence
from functools import cache

import torch
from peer import Task, wall_milliseconds

ROTATION_BYTES = 192 << 20
BALLAST_BYTES = 256 << 20
BATCH_MS, MAX_BATCH = 0.5, 32
SAMPLES = 25


def set_count(task: Task) -> int:
    return min(1 + ROTATION_BYTES // sum(array.nbytes for array in (*task.inputs, *task.like)), MAX_BATCH)


def upload(task: Task) -> list[list[torch.Tensor]]:
    first = [torch.from_numpy(array).cuda() for array in task.inputs]
    return [[tensor.clone() for tensor in first] for _ in range(set_count(task))]


def device_milliseconds(work: Callable[[], object]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


@cache
def ballast() -> tuple[Callable[[], object], float]:
    """A copy that keeps the device busy, and its time."""
    source, destination = torch.zeros((2, BALLAST_BYTES), dtype=torch.uint8, device="cuda")

    def copy() -> object:
        return destination.copy_(source)

    return copy, min(device_milliseconds(copy) for _ in range(3))


def time_in_turn(calls: Sequence[Callable[[], object]]) -> float:
    """The median time of a call. There is one for each set of arrays."""
    turns = itertools.cycle(calls)
    copy, copy_ms = ballast()
    for _ in range(math.ceil(20 / copy_ms)):  # raises the clocks
        copy()
    torch.cuda.synchronize()
    host_ms = statistics.median(wall_milliseconds(call) for call in calls)
    call_ms = device_milliseconds(next(turns))
    batch = min(math.ceil(BATCH_MS / call_ms), MAX_BATCH)
    samples: list[float] = []
    while len(samples) < 5 or (len(samples) < SAMPLES and batch * sum(samples) < 250):
        for _ in range(min(math.ceil(2 * batch * host_ms / copy_ms), 64)):
            copy()
        samples.append(device_milliseconds(lambda: [next(turns)() for _ in range(batch)]) / batch)
    return statistics.median(samples)
