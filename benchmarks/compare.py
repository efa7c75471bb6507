"""Times vtx against its Python peers: ./run compare [NAME...]

The two sides take turns, and each figure is the median of its runs, since a machine's speed drifts.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from harness import Case, Inputs


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    """Those of every module in cases/."""
    found: dict[str, Case] = {}
    for module in sorted((Path(__file__).parent / "cases").glob("[a-z]*.py")):
        found |= importlib.import_module(f"cases.{module.stem}").cases(programs, inputs)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run compare", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="the cases to run; by default all on the CPU"
    )
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--videos", type=Path, help="a folder of videos; by default generated clips")
    parser.add_argument("--references", type=Path, help="`<id> <caption>` lines; by default generated ones")
    parser.add_argument("--hypotheses", type=Path, help="goes with --references")
    parser.add_argument(
        "--data", type=Path, help="a dataset with English captions; by default a generated one"
    )
    parser.add_argument("--repeats", type=int, default=3, help="runs of each side (default: 3)")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    options = parser.parse_args()
    if bool(options.references) != bool(options.hypotheses) or options.repeats < 1:
        parser.error("--references and --hypotheses go together, and --repeats is at least 1")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # the peers' Java

    visible_gpus = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(options, Path(scratch))
        known = cases(options.programs, inputs)
        if unknown := set(options.names) - set(known):
            parser.error(f"there is no case {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
        for name in options.names or [name for name in known if not name.startswith("gpu-")]:
            os.environ["CUDA_VISIBLE_DEVICES"] = visible_gpus if name.startswith("gpu-") else ""
            case = known[name]
            runs = [(case.vtx(), case.peer()) for _ in range(options.repeats)]
            ours, theirs = (statistics.median(side) for side in zip(*runs, strict=True))
            results[name] = {"vtx": ours, "peer": theirs, "ratio": ours / theirs}
            line = f"{name}: vtx {ours:.4g}, peer {theirs:.4g} {case.unit}, ratio {ours / theirs:.2f}"
            print(line, file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
