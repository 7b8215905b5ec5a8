"""Compiles the conformance suites for GPUs, to be checked on a machine that has only halide_run and a driver.

python3 tests/operators/export_modules.py FOLDER [NAME...]    then, on that machine:    sh FOLDER/run.sh

It exports the suites whose names hold a NAME, or all. TILEWRIGHT_MATRIX and TILEWRIGHT_SEED choose the suites
as they do for the tests. run.sh uses $HALIDE_RUN, or the halide_run on the PATH.
"""

import argparse
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance import compiled_suites, random_image

SIZES = {"small": (3, 2), "large": (45, 131)}

CHECK = r"""#!/bin/sh
# Compares each module on each GPU target with the reference of the graph inside it.
cd "$(dirname "$0")" || exit 1
ls -d */*/ | xargs -P "$(nproc)" -I INPUTS sh -c '
  if "${HALIDE_RUN:-halide_run}" compare "$1../suite.so" $(ls -v "$1"in*.npy) --target=TARGETS >"$1log" 2>&1
  then echo "ok $1"
  else echo "FAILED $1"; cat "$1log"; exit 1
  fi' check INPUTS
"""


def export(suite, folder, targets):
    programs = Path(os.environ.get("TILEWRIGHT_BIN", Path(__file__).parents[2] / "build" / "bin"))
    for name, size in SIZES.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        suite.write_inputs(folder / name, suite.inputs(random_image, size))
    options = [f"--target={targets}", "--emit=module", "-o", folder / "suite.so"]
    subprocess.run([programs / "halide_compile", suite.write_graph(folder), *options], check=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--target", default="cuda,opencl")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    names = arguments.names or [""]
    suites = [suite for suite in compiled_suites() if any(name in suite.name for name in names)]
    (arguments.folder / "run.sh").write_text(CHECK.replace("TARGETS", arguments.target))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        exports = [
            pool.submit(export, suite, arguments.folder / suite.name, arguments.target) for suite in suites
        ]
    for done in exports:
        done.result()


if __name__ == "__main__":
    main()
