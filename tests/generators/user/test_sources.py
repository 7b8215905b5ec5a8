"""A generator's C++ source, given straight to halide_run and halide_compile."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

TRAITS = Path(__file__).with_name("traits_generator.cpp")
PICTURE = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PICTURE).save("in.png")


@pytest.fixture
def run(halide_run):
    return lambda name, *words, **options: halide_run(TRAITS, f"--generator={name}", *words, **options)


def slope(picture, gain=0.25):
    mean = picture.mean(axis=2) / 255
    return (mean[2:, 4:] - mean[:-2, :-4]) * gain + 0.5


def test_an_output_is_the_largest_that_the_input_allows(run, target):
    run("slope", "in.png", "out.npy", f"--target={target}")
    np.testing.assert_allclose(np.load("out.npy"), slope(PICTURE), atol=1e-6)


def test_a_thread_reads_what_it_stored_in_shared_memory(run, target):
    run("scratch", "in.png", "out.npy", f"--target={target}")
    np.testing.assert_array_equal(np.load("out.npy"), PICTURE.astype(int) ** 2 @ [1, 1, -1])


@pytest.mark.parametrize("divisor", [0, 1, -1, 7, -7, 36, 64, 2**30 + 1, 2**31 - 1, -(2**31)])
def test_quotients_leave_no_negative_remainder(run, target, divisor):
    random = np.random.default_rng(0).integers(-(2**31), 2**31, 2000)
    size = max(abs(divisor), 1)
    near_multiples = (random // size * size)[:, None] + [-1, 0, 1]
    numbers = np.r_[random, near_multiples.ravel(), -99:100].clip(-(2**31) + (divisor == -1), 2**31 - 1)
    np.save("in.npy", numbers.astype(np.int32))
    run("divided", "in.npy", "0.npy", "1.npy", f"divisor={divisor}", f"--target={target}")
    np.testing.assert_array_equal(np.load("0.npy"), numbers // size * np.sign(divisor))
    np.testing.assert_array_equal(np.load("1.npy"), numbers % size)


def test_floats_are_scaled_back_to_a_picture_and_arrays_are_not_scaled(run):
    run("slope", "in.png", "out.png", "gain=2")
    assert abs(np.array(Image.open("out.png")) - np.clip(slope(PICTURE, 2), 0, 1) * 255).max() < 0.501
    np.save("in.npy", PICTURE)
    assert "expected f32" in run("slope", "in.npy", "out.npy", status=1).stderr


def test_an_input_that_allows_nothing_is_named(run):
    Image.fromarray(PICTURE[:2]).save("in.png")
    assert "input is accessed at" in run("slope", "in.png", "out.npy", status=1).stderr


def test_a_shape_follows_the_schedules_bounds_and_tiles(run):
    Image.fromarray(PICTURE[..., 0]).save("in.png")
    run("tiled", "in.png", "out.npy")
    wide = PICTURE[..., 0].astype(np.uint16) * 257
    np.testing.assert_array_equal(np.load("out.npy"), np.dstack([wide[1:29, c : c + 32] for c in range(3)]))


def test_fixed_planes_tuples_and_arrays(run):
    run("planes", "in.png", "0.npy", "1.npy", "2.npy", "--out", "ends_1=3.npy")
    red, green, blue = PICTURE.transpose(2, 0, 1)
    for index, expected in enumerate([np.minimum(red, green), red.astype(int) - green, red, blue]):
        np.testing.assert_array_equal(np.load(f"{index}.npy"), expected)
    Image.fromarray(PICTURE).convert("RGBA").save("in.png")
    assert "u8[30, 40, 4], expected u8[30, 40, 3]" in run("planes", "in.png", "0.npy", status=1).stderr


def test_flags_give_a_layout_a_setting_and_a_shape(run):
    flags = ["--layout=input=cxy", "--setting=offset=1", "--shape=output=input"]
    run("interleaved", "in.png", "out.npy", *flags)
    np.testing.assert_array_equal(np.load("out.npy"), PICTURE[..., ::-1] + 1)
    Image.fromarray(PICTURE).convert("RGBA").save("in.png")
    said = run("interleaved", "in.png", "out.npy", *flags, status=1).stderr
    assert "output is u8[30, 40, 4] for these inputs, but the generator requires u8[?, ?, 3]" in said


def test_every_kernel_draws_the_same_random_numbers(run):
    for vector in 4, 8:
        run(
            "noise", f"{vector}.npy", "--shape=output=[64]", "--variant=vector=4,8", f"--knob=vector={vector}"
        )
    np.testing.assert_array_equal(np.load("4.npy"), np.load("8.npy"))
    assert len(set(np.load("4.npy"))) == 64


def test_a_module_may_be_a_step_of_a_chain(halide_run, halide_compile):
    halide_compile(TRAITS, "--generator=slope", "--emit=module", "--cpu=baseline")
    halide_run("flip | slope.so gain=2 | transpose", "in.png", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), slope(PICTURE[:, ::-1], 2).T, atol=1e-6)
    halide_run("flip | slope.so", "in.png", "--out-dir=all", "--format=png")
    assert abs(np.array(Image.open("all/in.png")) - slope(PICTURE[:, ::-1]) * 255).max() < 0.501
    assert "can only be run" in halide_run("bench", "flip | slope.so", status=2).stderr


def test_mistakes_are_named(halide_run, run):
    assert (
        "divided, interleaved, noise, planes, scratch, slope, tiled"
        in halide_run(TRAITS, "in.png", "out.npy", status=2).stderr
    )
    assert "expected xyc" in run("slope", "in.png", "out.npy", "--layout=input=yxc", status=1).stderr
    assert "expected Adams2019" in run("slope", "in.png", "o.npy", "--autoscheduler=best", status=2).stderr
    assert "only for a generator" in halide_run("sobel", "in.png", "o.npy", "--define=A", status=2).stderr
    Path("broken.cpp").write_text("int x = undeclared;\n")
    assert "undeclared" in halide_run("broken.cpp", "in.png", "out.npy", status=1).stderr
    assert "absent.cpp" in halide_run("absent.cpp", "in.png", "out.npy", status=1).stderr


def test_it_is_built_again_when_a_header_changes_and_only_then(halide_run):
    Path("headers").mkdir()
    Path("headers/outer.h").write_text('#include "inner.h"\n')
    Path("fill.cpp").write_text("""
        #include <Halide.h>
        #include <outer.h>
        struct Fill : Halide::Generator<Fill> {
          Output<Buffer<int, 0>> value{"value"};
          void generate() { value() = TENS + ONES; }
        };
        HALIDE_REGISTER_GENERATOR(Fill, fill)
    """)
    command = ["fill.cpp", "--include=headers", "--define=TENS=40"]
    for ones in 1, 2:
        Path("headers/inner.h").write_text(f"#define ONES {ones}\n")
        assert halide_run(*command).stdout == f"4{ones}\n"
    assert halide_run(*command, env={"PATH": "/nowhere"}).stdout == "42\n"


def test_a_schedule_is_not_said_to_agree_with_itself(halide_run):
    command = ["compare", TRAITS, "--generator=slope", "in.png", "--target=cpu"]
    assert "not checked" in halide_run(*command).stdout
    assert ": ok" in halide_run(*command, "--knob=autoscheduler=Mullapudi2016").stdout


def test_against_another_pipeline(halide_run):
    def against(command, first, second, status=0):
        words = [command, first, f"--against={second}", "--size=64x48", "--target=cpu", "--json"]
        return json.loads(halide_run(*words, status=status).stdout)["results"][0]

    same = against("compare", "sobel", "flip | sobel | flip")
    assert same["passed"] and not same["is_itself"] and same["kernel_ms"] > 0 and same["against_ms"] > 0
    assert against("bench", "sobel", "sobel")["is_itself"]
    assert against("compare", "sobel", "flip", status=1)["outputs"][0]["differing"] > 0
    said = halide_run("bench", "sobel", "--against=histogram", "--size=64x48", status=1).stderr
    assert "u8[48, 64], but that of histogram is i64[256]" in said


def test_tune_searches_the_autoschedulers(halide_run, halide_compile, cache, tmp_path):
    (cache / "modules").mkdir(mode=0o700, exist_ok=True)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "modules").symlink_to(cache / "modules")
    own_records = {"TILEWRIGHT_CACHE": tmp_path / "cache"}
    source = [TRAITS, "--generator=slope"]
    flags = ["--budget=0.001", "--json", "--save=s.json"]  # they are tried even past the budget
    tuning = halide_run("tune", *source, "in.png", *flags, env=own_records)
    (result,) = json.loads(tuning.stdout)["results"]
    tried = {trial["knobs"]["autoscheduler"].split(":")[0]: trial["outcome"] for trial in result["trials"]}
    assert tried == {"none": "correct", "Adams2019": "correct", "Mullapudi2016": "correct"}
    said = halide_run(*source, "in.png", "out.npy", "--verbose", env=own_records).stderr
    assert f"autoscheduler={result['knobs']['autoscheduler']} (from the tuning record" in said

    schedule = json.loads(Path("s.json").read_text())
    schedule["schedules"][0]["knobs"]["autoscheduler"] = "Mullapudi2016:size=4000x3000:parallelism=64"
    Path("s.json").write_text(json.dumps(schedule))
    assert ".parallel(" in halide_compile(*source, "--schedule=s.json", "--emit=schedule").stdout
    # Its tiles are too large for this picture.
    halide_compile(*source, "--schedule=s.json", "--emit=module", "--cpu=baseline", "-o", "tuned.so")
    for pipeline in [*source, "--schedule=s.json"], ["tuned.so"]:
        halide_run(*pipeline, "in.png", "out.npy")
        np.testing.assert_allclose(np.load("out.npy"), slope(PICTURE), atol=1e-6)


def test_rescale_changes_the_sizes_of_the_generators_own_schedule(run, halide_compile):
    flags = [TRAITS, "--generator=slope", "--knob=autoscheduler=Rescale:vectors=4"]
    assert (
        ", 32, TailStrategy::ShiftInwards);  // in place of 8"
        in halide_compile(*flags, "--emit=schedule").stdout
    )
    assert "x32(" in halide_compile(*flags, "--emit=stmt", "--cpu=baseline").stdout
    run("slope", "in.png", "out.npy", flags[-1])
    np.testing.assert_allclose(np.load("out.npy"), slope(PICTURE), atol=1e-6)
    for wrong, message in [("rows=0", "rows is '0', expected"), ("lanes=2", "no setting 'lanes'")]:
        assert (
            message
            in run("slope", "in.png", "out.npy", f"--autoscheduler=Rescale:{wrong}", status=None).stderr
        )


def test_only_fast_math_fuses_floats(run, halide_compile):
    def is_fused(*flags):
        return (
            "vfm"
            in halide_compile(
                TRAITS, "--generator=slope", "--arch=x86-64", "--cpu=avx2", "--emit=asm", *flags
            ).stdout
        )

    assert is_fused("--fast-math=true") and not is_fused()
    run("slope", "in.png", "out.npy", "--fast-math=true")
    np.testing.assert_allclose(np.load("out.npy"), slope(PICTURE), atol=1e-6)


def test_an_autoschedulers_settings_reach_it(run):
    flags = ["--autoscheduler=Mullapudi2016", "--setting=autoscheduler.unheard_of=1"]
    assert "unheard_of" in run("slope", "in.png", "out.npy", *flags, status=1).stderr


def test_cmake_builds_the_same(halide_run):
    module = halide_run.path.parent.parent / "tests/generators/user/slope.so"
    if not module.exists():
        pytest.skip("it needs the build tree of the tests")
    halide_run(module, "in.png", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), slope(PICTURE), atol=1e-6)
