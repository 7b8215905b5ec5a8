"""Every operator and job against the library that it names. See conformance.py for the settings."""

import pytest
from conformance import (
    WHOLE_MATRIX,
    compiled_suites,
    photograph_maker,
    random_image,
    random_sizes,
    reference_suites,
)

PHOTOGRAPH_SIZE = (384, 509) if WHOLE_MATRIX else (61, 93)


def each_of(suites):
    """The tests of a suite go to one worker, so that it is compiled once."""
    return pytest.mark.parametrize(
        "suite",
        [pytest.param(suite, id=suite.name, marks=pytest.mark.xdist_group(suite.name)) for suite in suites],
    )


@pytest.fixture
def check(suite, halide_run, tmp_path, monkeypatch):
    monkeypatch.setenv("MALLOC_PERTURB_", "90")  # so that a read of unwritten memory finds no zeros

    def run(target, make_image, sizes):
        faults = [
            fault for size in sizes for fault in suite.faults(halide_run, target, tmp_path, make_image, size)
        ]
        assert not faults, "\n".join(faults)

    return run


@each_of(reference_suites())
def test_reference_on_random_images(suite, check):
    check("reference", random_image, random_sizes(suite.name))


@each_of(reference_suites())
def test_reference_on_photographs(check, data):
    check("reference", photograph_maker(data), [PHOTOGRAPH_SIZE])


@each_of(compiled_suites())
def test_kernels_on_random_images(suite, check, target):
    check(target, random_image, random_sizes(suite.name))


@each_of(compiled_suites())
def test_kernels_on_photographs(check, target, data):
    check(target, photograph_maker(data), [PHOTOGRAPH_SIZE])
