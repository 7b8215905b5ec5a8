"""What the OpenCL C of a module must look like, for drivers' sake."""

import pytest


def openers_of_barriers(source):
    """For each barrier, the lines that come before the braces about it."""
    openers, previous = [], ""
    for line in map(str.strip, source[source.index("__kernel") :].split("\0")[0].splitlines()):
        if line.startswith("barrier("):
            yield list(openers)
        openers += [previous] * line.count("{")
        del openers[len(openers) - line.count("}") :]
        previous = line


CORRELATE = f"correlate width=9 kernel={','.join(map(str, range(81)))}"


@pytest.mark.parametrize(
    "chain",
    ["erode size=15 shape=ellipse", CORRELATE, "gaussian size=21", "histogram", "variance"],
    ids=lambda chain: chain.split()[0],
)
def test_no_barrier_is_conditional(halide_compile, tmp_path, chain):
    """PoCL would send all of a group's items down the first one's branch after it, and out of the arrays."""
    module = tmp_path / "module.so"
    halide_compile(chain, "--input=u8[h,w]", "--target=opencl", "--emit=module", "-o", module)
    barriers = list(openers_of_barriers(module.read_text("latin-1")))
    assert barriers
    assert not [line for openers in barriers for line in openers if line.startswith(("if", "else"))]


@pytest.mark.parametrize("chain", ["box size=31", "dilate size=15", "convert type=f32 | gaussian size=21"])
def test_a_separable_filter_shares_one_array(halide_compile, tmp_path, chain):
    module = tmp_path / "module.so"
    halide_compile(chain, "--input=u8[h,w]", "--target=opencl", "--emit=module", "-o", module)
    assert len(list(openers_of_barriers(module.read_text("latin-1")))) == 1
