"""Batches for training and evaluation, made ahead of their use by threads."""

from __future__ import annotations

import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._batch import Decoder, list_of, run_batch
from ._errors import ArgumentError, Error
from ._pipeline import Pipeline

if TYPE_CHECKING:
    from ._huggingface import Processor
    from ._transform import Transform


def from_torchvision(transform: Any) -> Transform:
    """A transform of torchvision's, v1 or v2, or from timm, as one that gives the same tensors."""
    from . import _torchvision, _transform

    return _transform.Transform(transform, _torchvision.convert)


def from_huggingface(processor: Any) -> Processor:
    """An image processor of transformers 5, as one that gives the same tensors."""
    from . import _huggingface

    return _huggingface.Processor(processor, _huggingface.convert)


class Loader:
    """Iterating gives an epoch of (images, labels), or of images alone if `labels` is None.

    `transform` is a converted one, which gives PyTorch tensors on the target, or a pipeline, which gives
    NumPy arrays. Each iteration is the next epoch. If each file is a pair of an image and its mask, `images`
    is a pair too.
    """

    __module__ = "tilewright"

    def __init__(
        self,
        files: Iterable[Any],
        labels: Any,
        transform: Transform | Pipeline,
        *,
        batch_size: int = 256,
        shuffle: bool = False,
        seed: int = 0,
        target: str = "cpu",
        threads: int | None = None,
        decoder: Decoder = "libjpeg",
        prefetch: int = 3,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        on_error: Literal["raise", "skip"] = "raise",
    ) -> None:
        self._files = list_of(files)
        self._labels = None if labels is None else np.asarray(labels)
        for holds, problem in [
            (labels is None or len(labels) == len(self._files), "there must be one label for each file"),
            (hasattr(transform, "batch"), "transform must be a pipeline, or a converted transform"),
            (min(batch_size, prefetch) >= 1, "batch_size and prefetch must be at least 1"),
            (seed >= 0, "seed must not be negative"),
            (0 <= rank < world_size, "rank must be from 0 to world_size - 1"),
            (on_error in ("raise", "skip"), "on_error must be 'raise' or 'skip'"),
        ]:
            if not holds:
                raise ArgumentError(problem)
        self._transform, self._target, self._threads, self._prefetch = transform, target, threads, prefetch
        self._batch_size, self._shuffle, self._seed, self._drop_last = batch_size, shuffle, seed, drop_last
        self._rank, self._world_size, self._skips = rank, world_size, on_error == "skip"
        self._decoder = decoder
        self._next = 0, 0
        self.position = 0, 0  # the epoch, and how many of its steps have been given out
        self.skipped: dict[int, str] = {}  # the error of each file that was left out, by its index

    def __len__(self) -> int:
        """The steps of a whole epoch, which are the same for every rank."""
        share = -(-len(self._files) // self._world_size)
        return share // self._batch_size if self._drop_last else -(-share // self._batch_size)

    def seek(self, epoch: int, step: int = 0) -> None:
        """The next iteration starts there. `seek(*position)` resumes a run."""
        if epoch < 0 or not 0 <= step <= len(self):
            raise ArgumentError(f"epoch {epoch}, step {step} does not exist; an epoch has {len(self)} steps")
        self._next = self.position = epoch, step

    def __iter__(self) -> Iterator[Any]:
        from concurrent.futures import ThreadPoolExecutor

        epoch, first = self._next
        self._next = epoch + 1, 0
        order, size, stop = self._order(epoch), self._batch_size, threading.Event()
        target = self._target
        if not isinstance(self._transform, Pipeline):
            from ._request import Request

            target = str(Request(target).device)  # the current GPU is this thread's
        # One batch's files are decoded while another's are opened and a third is transformed. But a third
        # slows the threads that decode for a GPU by a tenth.
        at_once = 2 if self._decoder == "libjpeg" and target != "cpu" else 3
        makers = ThreadPoolExecutor(1 if self._threads == 1 else min(self._prefetch, at_once), "tilewright")
        coming = (
            makers.submit(self._prepare, order[step * size : (step + 1) * size].tolist(), epoch, target, stop)
            for step in range(first, len(self))
        )
        try:
            ahead = deque(islice(coming, self._prefetch))
            for step in range(first, len(self)):
                failure = ahead[0].exception()
                if isinstance(failure, Error):
                    raise type(failure)(failure.args[0])  # which now has the user's line
                batch = ahead.popleft().result()()
                ahead.extend(islice(coming, 1))
                self.position = epoch, step + 1
                if batch is not None:
                    yield batch
        finally:
            stop.set()
            makers.shutdown(cancel_futures=True)

    def _order(self, epoch: int) -> Any:
        """This rank's indices. The first few come again at the end, if that makes the ranks' shares equal."""
        count = len(self._files)
        order = (
            np.random.default_rng([self._seed, epoch]).permutation(count)
            if self._shuffle
            else np.arange(count)
        )
        return np.resize(order, -(-count // self._world_size) * self._world_size)[
            self._rank :: self._world_size
        ]

    def _prepare(
        self, indices: list[int], epoch: int, target: str, stop: threading.Event
    ) -> Callable[[], Any]:
        """Makes a batch. What it returns hands that over, on the user's thread and stream."""
        items, transform = [self._files[index] for index in indices], self._transform
        errors: dict[int, str] = {}
        on_error = (
            (lambda place, error: errors.update({indices[place]: error.args[0]})) if self._skips else None
        )

        def with_labels(images: Any, places: list[int], placed: Callable[[Any], Any]) -> Any:
            if not places or self._labels is None:
                return images if places else None
            return images, placed(self._labels[np.array(indices)[places]])

        if isinstance(transform, Pipeline):
            made = run_batch(
                transform, items, {"target": target}, self._threads, on_error, stop, self._decoder
            )
            batch, aside = with_labels(*made, np.asarray), None
        else:
            from ._request import Aside, Request

            request = Request(target, self._threads, self._decoder, self._seed, epoch, stop)
            with Aside(request.device) as aside:
                batch = with_labels(*transform._make(items, indices, request, on_error), request.placed)

        def hand_over() -> Any:
            self.skipped |= errors
            for message in errors.values():
                warnings.warn(f"skipped {message}", stacklevel=3)
            if aside is not None:
                aside.join(batch)
            return batch

        return hand_over
