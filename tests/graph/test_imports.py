"""Graphs in several files."""

import numpy as np
import pytest


@pytest.fixture
def run(halide_run, tmp_path):
    """Writes the files, and evaluates `f([1, 2, 3])` in a graph that imports `first`."""

    def call(first, files, status=0):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "main.tw").write_text(f'import "{first}"\ninput a: i32[n]\noutput b = f(a)\n')
        np.save(tmp_path / "a.npy", np.array([1, 2, 3], np.int32))
        arguments = [tmp_path / "main.tw", tmp_path / "a.npy", "-", "--format=csv", "--target=reference"]
        result = halide_run(*arguments, status=status)
        return result.stderr if status else result.stdout.split()

    return call


def chain_of_files(count, filler=""):
    files = {f"{i}.tw": f'import "{i + 1}.tw"\n{filler}' for i in range(1, count)}
    return files | {f"{count}.tw": f"def f(x) {{ return x * 2 }}\n{filler}"}


def test_a_path_starts_at_the_file_that_imports_it_and_may_be_reached_twice(run):
    files = {
        "lib/f.tw": 'import "g.tw"\nimport "../h.tw"\ndef f(x) { return g(x) + h(x) }\n',
        "lib/g.tw": 'import "../h.tw"\ndef g(x) { return h(x) * 10 }\n',
        "g.tw": "def g(x) { return x * 1000 }\n",
        "h.tw": "def h(x) { return x + 1 }\n",
    }
    assert run("lib/f.tw", files) == ["22", "33", "44"]


def test_a_cycle_is_refused_where_it_closes(run):
    message = run("a.tw", {"a.tw": 'import "b.tw"\n', "b.tw": '\nimport "./a.tw"\n'}, status=1)
    assert "b.tw:2:8: this import makes a cycle" in message


def test_a_missing_file_is_named_with_a_suggestion(run):
    message = run("complx.tw", {}, status=1)
    assert "complx.tw'" in message
    assert "'complex.tw'" in message


def test_the_number_of_files_is_limited(run):
    assert run("1.tw", chain_of_files(64)) == ["2", "4", "6"]
    assert "at most 64 files" in run("1.tw", chain_of_files(65), status=1)


@pytest.mark.parametrize(
    ("filler", "limit"),
    [("#" * 400_000, "1048576 bytes"), ("\n" * 80_000, "200000 tokens")],
    ids=["bytes", "tokens"],
)
def test_the_limits_on_text_are_for_all_files_together(run, filler, limit):
    assert run("1.tw", chain_of_files(2, filler)) == ["2", "4", "6"]
    assert f"at most {limit}" in run("1.tw", chain_of_files(3, filler), status=1)


@pytest.mark.parametrize("name", ["g(x)", "k"])
def test_a_name_from_two_imports_is_ambiguous_unless_one_imports_the_other(run, name):
    def defining(number):
        return f"const k = {number}\ndef g(x) {{ return {number} }}\n"

    files = {"f.tw": f'import "a.tw"\nimport "b.tw"\ndef f(x) {{ return x * {name} }}\n', "b.tw": defining(3)}
    assert "is also defined at" in run("f.tw", files | {"a.tw": defining(2)}, status=1)
    assert run("f.tw", files | {"a.tw": 'import "b.tw"\n' + defining(2)}) == ["2", "4", "6"]
