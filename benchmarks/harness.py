"""What the cases of ./run compare share."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
TINY_TOWERS = Path(__file__).parent.parent / "tests/fixtures/towers"
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
STORE = Path(os.environ.get("VTX_CACHE") or USER_CACHE / "vtx") / "compare"
Rate = Callable[[], float]

CAPTION_PARTS = (
    ["a man", "a young woman", "two children", "the dog", "someone", "a cat", "people", "a small boy"],
    ["is cutting", "plays with", "are riding", "is eating", "watches", "is cooking", "throws", "holds"],
    ["an onion", "a guitar", "the ball", "some bread", "a horse", "a motorcycle", "the water", "a box"],
    ["", "", "in a kitchen", "on the street", "outside", "very quickly", "on a stage", "in the snow"],
)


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
    """Of the whole process, start-up included."""
    start = time.perf_counter()
    output_of(*command)
    return 1 / (time.perf_counter() - start)


def stored(name: str, fill: Callable[[Path], object]) -> Path:
    """A folder that `fill` makes once, and that later comparisons find again."""
    folder, unfinished = STORE / name, STORE / f"{name}.unfinished"
    if not folder.exists():
        print(f"Preparing {folder}", file=sys.stderr, flush=True)
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        fill(unfinished)
        unfinished.rename(folder)
    return folder


def openvino_model(kind: str, tower: str | Path, precision: str) -> Path:
    """A visual or text tower, converted and perhaps quantised."""
    return stored(
        f"openvino-{version('openvino')}-{Path(tower).name}-{precision}",
        lambda folder: output_of(sys.executable, PEERS / "convert.py", kind, tower, precision, folder),
    )


def generated_videos(clips: int, size: str, rate: int, seconds: int) -> Path:
    """H.264 with grain, for a camera's bit rate. Only ten seconds of one clip are made, and then repeated."""

    def fill(folder: Path) -> None:
        piece, first = folder / "piece.mp4", folder / "clip0.mp4"
        pattern = f"testsrc2=size={size}:rate={rate}:duration={min(seconds, 10)},noise=alls=6:allf=t"
        output_of("ffmpeg", "-f", "lavfi", "-i", pattern, "-preset", "veryfast", piece)
        output_of("ffmpeg", "-stream_loop", "-1", "-i", piece, "-t", str(seconds), "-c", "copy", first)
        piece.unlink()
        for clip in range(1, clips):
            os.link(first, folder / f"clip{clip}.mp4")

    return stored(f"videos-{clips}-{size}-{rate}-{seconds}", fill)


def small_videos(clips: int) -> Path:
    """As research sets are often re-encoded."""
    return generated_videos(clips, "298x224", 3, 12)


def generated_captions(clips: int, each: int) -> Path:
    def fill(folder: Path) -> None:
        draw = random.Random(each)
        lines = (
            f"clip{line // each} {' '.join(map(draw.choice, CAPTION_PARTS))}\n"
            for line in range(clips * each)
        )
        (folder / "captions.en.txt").write_text("".join(lines))

    return stored(f"captions-{clips}-{each}", fill) / "captions.en.txt"


def generated_dataset(clips: int) -> Path:
    """Small videos with 20 captions each, split 60/5/35."""

    def fill(folder: Path) -> None:
        shutil.copytree(small_videos(clips), folder / "videos", copy_function=os.link)
        shutil.copy(generated_captions(clips, 20), folder)
        for split, first, last in ("train", 0, 60), ("val", 60, 65), ("test", 65, 100):
            ids = (f"clip{clip}\n" for clip in range(clips * first // 100, clips * last // 100))
            (folder / f"{split}_list.txt").write_text("".join(ids))

    return stored(f"dataset-{clips}", fill)


class Inputs:
    """The user's files, or generated ones of MSVD's sizes."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch

    @cached_property
    def videos(self) -> Path:
        return self.options.videos or generated_videos(12, "640x360", 30, 9)

    @cached_property
    def captions(self) -> tuple[Path, Path]:
        """References and hypotheses."""
        if self.options.references:
            return self.options.references, self.options.hypotheses
        return generated_captions(670, 41), generated_captions(670, 1)

    @cached_property
    def tenfold_captions(self) -> tuple[Path, Path]:
        """Each line of `captions` under ten ids."""
        larger = self.scratch / "references-tenfold.txt", self.scratch / "hypotheses-tenfold.txt"
        for source, target in zip(self.captions, larger, strict=True):
            lines = [line for line in source.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
            target.write_text("".join(f"{copy}{line}\n" for copy in range(10) for line in lines))
        return larger

    @cached_property
    def dataset(self) -> Path:
        return self.options.data or generated_dataset(1000)
