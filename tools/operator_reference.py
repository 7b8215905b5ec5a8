"""Prints docs/operators.md, from the declarations of the operators in a built halide_run."""

import argparse
import re
import subprocess
from pathlib import Path

INTRODUCTION = """\
# Operators

An operator runs by name (`halide_run gaussian in.png out.png sigma=2`), as a step of a chain, or as a call
in a [graph](language.md). `halide_run help NAME` prints its entry. The compositions, such as `open` and
`unsharp`, are in [jobs.md](jobs.md).

`Types` are those of the first argument. A result is identical to the call under `Equals`, and on every
target, unless `Tolerance` or `Targets` says otherwise.

This page is generated: `python3 tools/operator_reference.py > docs/operators.md`.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "halide_run", nargs="?", default=Path(__file__).parent.parent / "build/bin/halide_run"
    )
    program = parser.parse_args().halide_run

    def ask(*arguments: str) -> str:
        return subprocess.run([program, *arguments], capture_output=True, text=True, check=True).stdout

    names = re.findall(r"^  (\w+)", ask("list").split("\nOperators")[1], re.MULTILINE)
    print(INTRODUCTION)
    print(" ".join(f"[`{name}`](#{name})" for name in names))
    for name in names:
        # A built-in of the same name comes first.
        entry = ask("help", name).split("in chains and in graphs:\n\n")[-1]
        print(f"\n## {name}\n\n```text\n{entry}```")


if __name__ == "__main__":
    main()
