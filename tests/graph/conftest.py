import numpy as np
import pytest


@pytest.fixture
def run_graph(halide_run, tmp_path):
    """Runs graph text on arrays, and returns its first `count` outputs."""

    def run(text, inputs, *arguments, count=1):
        (tmp_path / "graph.tw").write_text(text)
        paths = [tmp_path / f"{index}.npy" for index in range(len(inputs) + count)]
        for path, array in zip(paths, inputs, strict=False):
            np.save(path, array)
        halide_run(tmp_path / "graph.tw", *paths, *arguments)
        return [np.load(path) for path in paths[len(inputs) :]]

    return run
