"""Times vtx against its Python peers: ./run compare [NAME...]

The two sides take turns, and each figure is the median of its runs, since a machine's speed drifts.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
Rate = Callable[[], float]


@dataclass
class Case:
    unit: str
    vtx: Rate
    peer: Rate


def output_of(*command: str | Path) -> str:
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{finished.stderr}")
    return finished.stdout


def reported(key: str, *command: str | Path) -> float:
    """A figure from the JSON that a command prints last."""
    text = "\n" + output_of(*command)
    return float(json.loads(text[text.rindex("\n{") :])[key])


def runs_per_s(*command: str | Path) -> float:
    start = time.perf_counter()
    output_of(*command)
    return 1 / (time.perf_counter() - start)


class Inputs:
    """The user's files, or generated ones of MSVD's sizes."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch

    @cached_property
    def videos(self) -> Path:
        if self.options.videos:
            return Path(self.options.videos)
        for clip in range(20):
            pattern = f"testsrc2=size=640x360:rate=30:duration={4 + clip % 11}"
            output_of(
                "ffmpeg", "-f", "lavfi", "-i", pattern, "-preset", "veryfast", self.scratch / f"{clip}.mp4"
            )
        return self.scratch

    @cached_property
    def captions(self) -> tuple[Path, Path]:
        """References and hypotheses."""
        if self.options.references:
            return self.options.references, self.options.hypotheses
        draw = random.Random(0)
        parts = (
            [
                "a man",
                "a young woman",
                "two children",
                "the dog",
                "someone",
                "a cat",
                "people",
                "a small boy",
            ],
            [
                "is cutting",
                "plays with",
                "are riding",
                "is eating",
                "watches",
                "is cooking",
                "throws",
                "holds",
            ],
            [
                "an onion",
                "a guitar",
                "the ball",
                "some bread",
                "a horse",
                "a motorcycle",
                "the water",
                "a box",
            ],
            ["", "", "in a kitchen", "on the street", "outside", "very quickly", "on a stage", "in the snow"],
        )
        for name, count in ("references.txt", 41), ("hypotheses.txt", 1):
            lines = (
                f"clip{clip} {' '.join(map(draw.choice, parts))}\n"
                for clip in range(670)
                for _ in range(count)
            )
            (self.scratch / name).write_text("".join(lines))
        return self.scratch / "references.txt", self.scratch / "hypotheses.txt"


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    vtx, vns_gru, python = programs / "vtx", programs / "vns_gru", sys.executable

    def encode(tower: str, precision: str, engine: str) -> Case:
        options = ["--visual", tower, "--precision", precision, "--no-cache", "--json"]
        return Case(
            "frames/s",
            lambda: reported("frames_per_s", vtx, "encode", inputs.videos, *options),
            lambda: reported("frames_per_s", python, PEERS / "encode.py", engine, tower, inputs.videos),
        )

    vit = "google/vit-base-patch16-224"
    return {
        "encode": encode(vit, "auto", "openvino-bf16"),
        "encode-torch": encode(vit, "auto", "torch-default"),
        "encode-fp32": encode(vit, "fp32", "torch-fp32"),
        "encode-dinov2": encode("facebook/dinov2-small", "auto", "openvino-bf16"),
        "vns-gru": Case(
            "captions/s",
            lambda: reported("captions_per_s", vns_gru),
            lambda: reported(
                "captions_per_s", python, PEERS / "vns_gru.py", *output_of(vns_gru, "--lengths").split()
            ),
        ),
        # vtx's whole process, against the peer's time without Python's start-up.
        "score": Case(
            "runs/s",
            lambda: runs_per_s(
                vtx, "score", "--references", inputs.captions[0], "--hypotheses", inputs.captions[1]
            ),
            lambda: 1 / reported("seconds", python, PEERS / "coco.py", *inputs.captions),
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run compare", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the cases to run; by default all")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--videos", type=Path, help="a folder of videos; by default generated clips")
    parser.add_argument("--references", type=Path, help="`<id> <caption>` lines; by default generated ones")
    parser.add_argument("--hypotheses", type=Path, help="goes with --references")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each side (default: 3)")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    options = parser.parse_args()
    if bool(options.references) != bool(options.hypotheses) or options.repeats < 1:
        parser.error("--references and --hypotheses go together, and --repeats is at least 1")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # the peers' Java

    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(options, Path(scratch))
        known = cases(options.programs, inputs)
        if unknown := set(options.names) - set(known):
            parser.error(f"there is no case {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
        inputs.captions  # noqa: B018  # written now, outside any timing
        for name in options.names or known:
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
