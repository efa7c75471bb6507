"""What the cases of ./run compare share."""

import argparse
import json
import random
import subprocess
import sys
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
