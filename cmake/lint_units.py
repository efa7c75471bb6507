"""Runs clang-tidy on a build's units, and compiles each header alone with its .ipp file.

Both use the build's precompiled headers, without which a file that includes LibTorch takes ten times as long.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"


@dataclass
class Check:
    name: str
    command: list[str]
    source: str = ""


def tidy_checks(build: Path, commands: dict[str, str]) -> Iterator[Check]:
    for file in commands:
        if "cmake_pch" not in file and "/test_support_" not in file:
            yield Check(
                f"tidy {file}",
                ["clang-tidy", "--quiet", f"--config-file={INCLUDE.parent}/.clang-tidy", f"-p={build}", file],
            )


def header_checks(commands: dict[str, str]) -> Iterator[Check]:
    for header in sorted(INCLUDE.rglob("*.hpp")):
        layer = "experiment" if header.parent.name == "vtx" else header.parent.name
        words = shlex.split(
            next(command for file, command in commands.items() if file.endswith(f"/unity_{layer}_cxx.cxx"))
        )
        files = [header, header.parent / "impl" / f"{header.stem}.ipp"]
        source = "".join(f'#include "{file}"\n' for file in files if file.exists())
        yield Check(
            f"alone {header.relative_to(INCLUDE)}",
            [*words[: words.index("-o")], "-fsyntax-only", "-xc++", "-"],
            source,
        )


def passes(check: Check, build: Path) -> bool:
    result = subprocess.run(
        check.command, input=check.source, cwd=build, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(f"FAILED: {check.name}\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("only", nargs="*", help="run only the checks whose names contain one of these")
    options = parser.parse_args()
    units = json.loads((options.build / "compile_commands.json").read_text())
    commands = {unit["file"]: unit["command"] for unit in units}
    checks = [*tidy_checks(options.build, commands), *header_checks(commands)]
    checks = [check for check in checks if any(part in check.name for part in options.only or [""])]
    if not checks:
        sys.exit("lint: no check has such a name")
    with ThreadPoolExecutor(int(os.environ.get("VTX_JOBS", len(os.sched_getaffinity(0))))) as pool:
        failures = list(pool.map(lambda check: passes(check, options.build), checks)).count(False)
    print(f"lint: {failures} of {len(checks)} checks failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
