"""Runs clang-tidy on C and C++ files, several to a translation unit.

Most of clang-tidy's time goes to library headers, so files that use the same libraries are checked together.
One whose private names clash with those of an earlier file moves to another unit.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIDY = ["clang-tidy-14", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
FILES_PER_UNIT = 52

Flags = tuple[str, ...]


def flags_by_file(build: Path) -> dict[Path, Flags]:
    """The flags that decide what the compiler sees."""
    found: dict[Path, Flags] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = [
            word
            for word in words
            if word.startswith(("-I", "-isystem", "-D", "-std=")) and word != "-DNDEBUG"
        ]
        file = Path(entry["file"])
        sources = re.findall(r'#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        found |= {Path(source).resolve(): tuple(flags) for source in sources}
    return found


def write_unit(unit: Path, files: list[Path]) -> None:
    unit.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))


def clashing_files(unit: Path, files: list[Path], flags: Flags) -> set[Path]:
    """Those after the first in which the unit fails to compile."""
    command = ["clang++-14", "-fsyntax-only", "-w", "-ferror-limit=0", *flags, str(unit)]
    clashing, current = set(), files[0]
    for line in subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines():
        if included := re.match(rf"In file included from {re.escape(str(unit))}:(\d+):", line):
            current = files[int(included[1]) - 1]
        elif " error: " in line:
            clashing.add(current)
    return clashing - {files[0]}


def tidy(*arguments: str) -> bool:
    result = subprocess.run([*TIDY, *arguments], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def check_together(files: list[Path], flags: Flags) -> bool:
    if len(files) == 1:
        return tidy(str(files[0]), "--", *flags)
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder) / "unit.cpp"
        write_unit(unit, files)
        kept = files
        while len(kept) > 1 and (clashing := clashing_files(unit, kept, flags)):
            kept = [file for file in kept if file not in clashing]
            write_unit(unit, kept)
        passed = tidy(str(unit), "--", *flags)
    moved = [file for file in files if file not in kept]
    return (not moved or check_together(moved, flags)) and passed


def plan_units(files: list[Path], build: Path) -> list[tuple[list[Path], Flags]]:
    known = flags_by_file(build)
    alike = defaultdict(list)
    units: list[tuple[list[Path], Flags]] = []
    for file in sorted(files):
        if file not in known:
            print(
                f"{file.relative_to(ROOT)}: not checked, since this build does not compile it",
                file=sys.stderr,
            )
        elif file.suffix == ".c":
            units.append(([file], known[file]))
        else:
            libraries = frozenset(flag for flag in known[file] if flag.startswith(("-isystem", "-DGTEST")))
            alike[libraries].append(file)
    for group in alike.values():
        flags = tuple(dict.fromkeys(flag for file in group for flag in known[file]))
        units += [(group[i : i + FILES_PER_UNIT], flags) for i in range(0, len(group), FILES_PER_UNIT)]
    return sorted(units, key=lambda unit: -len(unit[0]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="has compile_commands.json")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("files", nargs="+", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(
            pool.map(lambda unit: check_together(*unit), plan_units(arguments.files, arguments.build))
        )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
