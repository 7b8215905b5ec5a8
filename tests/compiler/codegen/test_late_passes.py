"""What the late passes do to the generated code. Nothing here needs the device that the code is for."""

import re
from typing import NamedTuple

import numpy as np
import pytest

GREY, COLOR, WORDS = "u8[h, w]", "u8[h, w, 3]", "u16[h, w]"


def graph(input_type, expression):
    return f"input x: {input_type}\noutput y = {expression}\n"


def resized(input_type, arguments=""):
    return graph(input_type, f"resize(x, width = 200, height = 100{arguments})")


@pytest.fixture
def compile_graph(halide_compile, tmp_path):
    def run(text, target, *flags, **options):
        (tmp_path / "graph.tw").write_text(text)
        arguments = [f"--target={target}", "--arch=x86-64", "--cpu=avx2", *flags]
        return halide_compile(tmp_path / "graph.tw", *arguments, **options)

    return run


class Effect(NamedTuple):
    name: str
    target: str  # a CPU's statement is searched, and CUDA's PTX
    mark: str  # a pattern that only the pass's work matches
    hit: str
    near_miss: str
    remark: str = ""  # about the near miss


LOOP = "loop 1000 (n = x) {} {{ next n * n }}"
WARP = "warp_affine(x, matrix = [[1, 0.2, 3], [0, 1, 0]], filter = {})"
EFFECTS = [
    Effect(
        "vectorize_rows",
        "cpu",
        r"y\[ramp\(.*, 1, 32\)",
        graph(GREY, "gaussian(x, size = 3)"),
        graph(GREY, "lut(x, [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2] & u8(255))"),
        "a row of 'y' is only unrolled",
    ),
    Effect(
        "skip_finished_trips",
        "cpu",
        r"\.middle, 0,",
        graph("f32[w]", LOOP.format("while n < 9")),
        graph("f32[w]", "x * x"),
    ),
    Effect(
        "trim_rows", "cpu", r"let extent\S* = max", graph("u16[h, w]", "sum(x)"), graph(GREY, "histogram(x)")
    ),
    Effect("prefetch_rows", "cpu", "tw_hal_prefetch", resized(WORDS), resized(WORDS, ", filter = nearest")),
    Effect(
        "transpose_tiles",
        "cpu",
        "allocate turned",
        graph(COLOR, "transpose(x)"),
        graph(COLOR, "transpose(x[..., 0])"),
        "'y' reads down columns as they lie",
    ),
    Effect(
        "split_margins",
        "cpu",
        r"for \(side",
        graph(GREY, "pad(x, left = 40, border = replicate)"),
        graph(GREY, "x[:, 40:]"),
    ),
    Effect(
        "gather_windows",
        "cpu",
        "reinterpret<uint32>",
        "input t: u8[256, 4]\n" + graph(GREY, "lut(x, t)"),
        "input t: u16[256]\n" + graph(GREY, "lut(x, t)"),
        "elements of 'tw_byte_table' are gathered singly",
    ),
    Effect(
        "scan_rows",
        "cpu",
        r"allocate scratch",
        graph(GREY, "integral(x)"),
        graph("u16[h, w]", "integral(x)"),
        "the sums along a row stay scalar",
    ),
    Effect("split_pixels", "cpu", "thirds", graph(COLOR, "gray(x)"), graph("u8[h, w, 4]", "gray(x)")),
    Effect(
        "weigh_in_words",
        "cpu",
        r"reinterpret<int16x\d+>\(\S*bitwise_or\(\S*bitwise_and",
        resized(COLOR),
        resized("u16[h, w, 3]"),
    ),
    Effect("pick_instructions", "cpu", "llvm.lrint", graph("f32[w]", "u8(x)"), graph("f32[w]", "u32(x)")),
    Effect(
        "privatize_counters",
        "cuda",
        r"(atom|red)\.shared",
        graph(GREY, "histogram(x)"),
        graph("u16[n, h, w, 1]", "histogram(x)"),
    ),
    Effect(
        "avoid_divisions",
        "cuda",
        r"fma\.rn",
        graph(GREY, "f32(x) / 255"),
        graph("f32[h, w]", "x / 255"),
    ),
    Effect(
        "stagger_loops",
        "cuda",
        r"rem\.u32",
        resized(GREY, ", like = pillow"),
        resized("f32[h, w]", ", like = pillow"),
    ),
    Effect("read_ahead", "cuda", r"tw_read_ahead \[", graph(GREY, "median(x)"), graph(GREY, "transpose(x)")),
    Effect(
        "specialize_threads",
        "cuda",
        r"st\.global\.(v\d\.)?b(32|64)",
        graph(GREY, "absdiff(x, 3)"),
        graph(GREY, "u8(loop 99 (n = i32(x)) while n < 200 { next n + 7 })"),
    ),
    Effect(
        "widen_accesses",
        "cuda",
        r"ld\.global\.nc\.(v\d\.)?b(32|64)",
        graph(GREY, "x[1:]"),
        "param left = 1\n" + graph(GREY, "x[:, left:]"),
        "elements of 'arg_x' are accessed singly",
    ),
    Effect(
        "use_dot_products",
        "cuda",
        r"dp[24]a\.",
        graph(COLOR, "gray(x)"),
        graph("u16[h, w, 3]", "gray(x)"),
    ),
    Effect(
        "pair_lanes",
        "cuda",
        "0x80008000",
        graph(GREY, "max(window(x), axis = [2, 3])"),
        graph(COLOR, "u8(x[..., 0] + 2 * x[..., 1] + x[..., 2]) ^ 5"),
        "no values share a register",
    ),
    Effect(
        "load_windows",
        "cuda",
        r"shf\.r|shr\.u64",
        resized(GREY, ", filter = cubic"),
        resized(GREY),
        "taps of 'arg_x' are loaded singly",
    ),
]


@pytest.mark.parametrize("effect", EFFECTS, ids=lambda effect: effect.name)
def test_a_pass_fires_unless_it_is_off_or_misses(compile_graph, effect):
    def listing(text, *flags):
        emit = "--emit=stmt" if effect.target == "cpu" else "--emit=asm"
        return compile_graph(text, effect.target, emit, "--verbose", *flags)

    hit, near_miss = listing(effect.hit), listing(effect.near_miss)
    assert re.search(effect.mark, hit.stdout)
    assert not re.search(effect.mark, listing(effect.hit, f"--without={effect.name}").stdout)
    assert not re.search(effect.mark, near_miss.stdout)
    if effect.remark:
        remark = f"halide_compile: remark: {effect.target}.*: {effect.name}: .*{effect.remark}"
        assert re.search(remark, near_miss.stderr)
        assert not re.search(remark, hit.stderr)


PILLOW = "resize(x, 200, 100, like = pillow)"
TILTED = "warp_affine(x, [[1, 0.2, 3], [0, 1, 0]], like = {})"


@pytest.mark.parametrize(
    ("instruction", "hit", "near_miss"),
    [
        ("pmaddwd", graph(GREY, PILLOW), graph("f32[h, w]", PILLOW)),
        ("vfmadd", graph(GREY, TILTED.format("opencv5")), graph(GREY, TILTED.format("opencv"))),
    ],
    ids=["weigh_bytes", "fuse_products"],
)
def test_an_intrinsic_becomes_its_instruction(compile_graph, instruction, hit, near_miss):
    assert instruction in compile_graph(hit, "cpu", "--emit=asm").stdout
    assert instruction not in compile_graph(near_miss, "cpu", "--emit=asm").stdout


def test_a_long_loop_of_little_work_is_unrolled(compile_graph):
    def is_unrolled(expression, *flags):
        return "for (round" in compile_graph(graph(GREY, expression), "cuda", "--emit=stmt", *flags).stdout

    assert is_unrolled("equalize(x)")
    assert not is_unrolled("equalize(x)", "--without=overlap_loads")
    assert not is_unrolled("histogram(x)")


def test_a_kernel_starts_early_unless_it_loads_after_a_store(compile_graph):
    def early(expression):
        ptx = compile_graph(graph("f32[h, w]", expression), "cuda", "--emit=asm").stdout
        return ["tw_early_" in name for name in re.findall(r"\.entry (\w+)", ptx)]

    assert early("x + 1") == [True]
    assert False in early("cumsum(x, axis = 0)")


def test_rows_of_bytes_are_reduced_in_cuda_code(compile_graph):
    text = graph(
        GREY, "stack(max(x, axis = 1), min(i8(x), axis = 1), any(x, axis = 1), max(u16(x), axis = 1))"
    )
    assert ".entry" in compile_graph(text, "cuda", "--emit=asm").stdout


def test_a_dump_shows_one_step_of_a_pass(compile_graph):
    def after(name):
        return compile_graph(graph(COLOR, "gray(x)"), "cuda", "--emit=stmt", f"--after={name}").stdout

    unrolled, widened, promoted = map(after, ["specialize_threads", "widen_accesses", "promote_arithmetic"])
    assert "for (y.s0.d0.d0.tw_short" not in unrolled
    assert "device_address" not in unrolled and "device_address" in widened
    narrow = r"let v\d+ = \(?uint8"
    assert re.search(narrow, widened) and not re.search(narrow, promoted)
    assert "idp" not in promoted and "idp" in after("use_dot_products")


@pytest.mark.parametrize("target", ["cuda", "opencl"])
@pytest.mark.parametrize(("element", "is_paired"), [("u8", True), ("u16", False)])
def test_small_sums_share_registers(compile_graph, target, element, is_paired):
    text = graph(f"{element}[h, w]", "gaussian(x, size = 5)")
    statement = compile_graph(text, target, "--emit=stmt", "--after=pair_lanes").stdout
    assert (f"(uint32){128 * 0x10001}" in statement) == is_paired


@pytest.mark.parametrize(
    ("expression", "roots"), [("sobel(x)", True), ("threshold(sobel(x), level = 40)", False)]
)
def test_a_root_is_taken_only_for_its_value_and_never_converted(compile_graph, expression, roots):
    ptx = compile_graph(graph(GREY, expression), "cuda", "--emit=asm").stdout
    assert ("sqrt." in ptx) == roots
    assert "cvt.rzi" not in ptx


def test_a_warp_branches_past_its_border(compile_graph):
    def branches(filter_name):
        text = graph(GREY, WARP.format(filter_name))
        dump = compile_graph(text, "cuda", "--emit=stmt", "--after=take_shortcuts").stdout
        before = compile_graph(text, "cuda", "--emit=stmt", "--after=widen_accesses").stdout
        return dump.count("} else {") - before.count("} else {")

    assert (branches("linear"), branches("nearest")) == (1, 0)


def test_a_thread_that_is_too_long_to_unroll_is_reported(compile_graph):
    def remarks(rows, *flags):
        text = graph("f32[h, w, 4]", "x[:, :-4] + x[:, 1:-3] + x[:, 2:-2] + x[:, 3:-1] + x[:, 4:]")
        knobs = ["--knob", f"y.rows={rows}", "--knob", "y.columns=16"]
        return compile_graph(text, "opencl", "--emit=stmt", *knobs, *flags).stderr

    assert "specialize_threads: a thread of 'y' keeps its outer loops" in remarks(16, "--verbose")
    assert "specialize_threads" not in remarks(1, "--verbose")
    assert remarks(16) == ""


def test_a_pixel_that_shares_no_loads_keeps_its_loop_over_rows_of_taps(compile_graph):
    sums = [f"sum(window({term}, size = 15), axis = [2, 3])" for term in ("x", "x * x")]
    ptx = compile_graph(graph("f32[h, w]", " - ".join(sums)), "cuda", "--emit=asm").stdout
    assert 2 * 15 <= ptx.count("ld.shared") < 2 * 15 * 15


@pytest.mark.parametrize(
    ("expression", "uses_local_memory"),
    [
        ("gaussian(x, size = 5)", False),
        ("median(x)", False),
        # At an edge, the second stencil indexes the first one's results.
        ("sobel(gaussian(x, size = 3))", True),
    ],
)
def test_a_thread_keeps_its_arrays_in_registers(compile_graph, expression, uses_local_memory):
    assert (
        ".local" in compile_graph(graph(GREY, expression), "cuda", "--emit=asm").stdout
    ) == uses_local_memory


@pytest.mark.parametrize(
    ("expression", "flags", "kernels", "arrays"),
    [
        ("threshold(sobel(gray(x)), level = 40)", [], 1, 0),
        ("threshold(sobel(gray(x)), level = 40)", ["--knob", "store=whole"], 3, 2),
        ("sum(x > 40)", [], 2, 1),
        ("sobel(gaussian(gray(x), size = 5))", [], 2, 1),
        ("erode(box(x, size = 15))", [], 2, 1),
        ("erode(box(x, size = 15))", ["--knob", "y.box.store=auto"], 1, 0),
        ("box_gaussian(x, sigma = 2)", [], 2, 1),
    ],
)
def test_kernels_and_allocations(compile_graph, expression, flags, kernels, arrays):
    statement = compile_graph(graph(COLOR, expression), "opencl", "--emit=stmt", *flags).stdout
    assert len(re.findall(r"gpu_block<OpenCL> \(\S*block_id_x", statement)) == kernels
    assert len(set(re.findall(r"halide_device_malloc\(([^,]*)", statement))) == arrays


@pytest.mark.parametrize(("size", "passes"), [(9, 1), (10, 2)])
def test_scatters_share_a_pass(compile_graph, size, passes):
    text = f"input a: u8[h, w]\noutput counts = scatter(1, a, 9)\noutput sums = scatter(a, a, {size})\n"
    statement = compile_graph(text, "cpu", "--emit=stmt").stdout
    assert len(re.findall(r"parallel \(bins\S*\.s1\.", statement)) == passes


@pytest.mark.parametrize(
    "without",
    [
        "privatize_counters,skip_finished_trips,trim_rows,prefetch_rows,vectorize_rows,specialize_threads",
        "split_margins,transpose_tiles,gather_windows,widen_accesses,take_shortcuts,promote_arithmetic,pair_lanes",
    ],
    ids=["passes", "steps"],
)
def test_switches_change_no_result(halide_run, halide_compile, tmp_path, target, without):
    text = f"""input x: u8[h, w]
               y = pad(transpose({WARP.format("linear")}), left = 9, border = replicate)
               output z = y + sum(x) + histogram(x)[7] + sobel_x(erode(x))[1, 1]"""
    paths = {name: tmp_path / name for name in ("graph.tw", "graph.so", "x.npy", "ours.npy", "right.npy")}
    source, module, image, ours, right = paths.values()
    source.write_text(text)
    np.save(image, np.random.default_rng(1).integers(0, 256, (70, 45), np.uint8))
    flags = [f"--target={target}", "--cpu=baseline", f"--without={without}"]
    halide_compile(source, *flags, "--emit=module", "-o", module)
    halide_run(module, image, ours, f"--target={target}")
    halide_run(source, image, right, "--target=reference")
    np.testing.assert_array_equal(np.load(ours), np.load(right))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--emit=stmt", "--without=adapt_to_cuda"], "adapt_to_cuda can't be switched off"),
        (["--emit=stmt", "--without=nothing"], "nothing not in"),
        (["--emit=stmt", "--after=use_dot_products"], "use_dot_products does not run for this target"),
        (["--emit=stmt", "--after=infer_types"], "infer_types is for --emit=ir"),
        (["--emit=ir", "--after=trim_rows"], "trim_rows is for --emit=stmt"),
    ],
)
def test_wrong_uses_are_named(compile_graph, flags, message):
    assert message in compile_graph(graph("u8[w]", "x"), "cpu", *flags, status=2).stderr
