"""Whole processes on a small and a large input, with both sides' start-up."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from harness import (
    PEERS,
    TINY_TOWERS,
    Case,
    Inputs,
    generated_captions,
    generated_dataset,
    generated_videos,
    openvino_model,
    output_of,
    runs_per_s,
)

Command = Sequence[str | Path]
TINY_TEXT = TINY_TOWERS / "distilbert"


def processes(ours: Callable[[], Command], theirs: Callable[[], Command]) -> Case:
    """The callables prepare their inputs before the clock starts."""
    return Case("runs/s", lambda: runs_per_s(*ours()), lambda: runs_per_s(sys.executable, *theirs()))


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    vtx = programs / "vtx"
    own_cache = ["env", f"VTX_CACHE={inputs.scratch / 'cache'}"]

    def corpus(command: str, files: Callable[[], Sequence[Path]]) -> Case:
        return processes(lambda: [vtx, "corpus", command, *files()], lambda: [PEERS / "corpus.py", *files()])

    def score(files: Callable[[], Sequence[Path]]) -> Case:
        return processes(
            lambda: [vtx, "score", "--references", files()[0], "--hypotheses", files()[1]],
            lambda: [PEERS / "coco.py", *files()],
        )

    def check(data: Callable[[], Path]) -> Case:
        return processes(
            lambda: [vtx, "check", data(), "--language", "en"], lambda: [PEERS / "check.py", data()]
        )

    def training(row: str, visual: str | Path, epochs: int, out: Path, *data: str | Path) -> Command:
        towers: Command = ["--visual", visual, "--text", TINY_TEXT]
        options: Command = ["--rows", row, "--language", "en", "--epochs", str(epochs), "--out", out]
        return [*own_cache, programs / "quickstart", *towers, *options, *data]

    def new_folder() -> Path:
        return Path(tempfile.mkdtemp(dir=inputs.scratch))

    # The towers have their own cases. Here they are tiny, and their features cached by a first run.
    @cache
    def retriever(data: Path) -> Path:
        output_of(*training("X-CLIP", TINY_TOWERS / "vit", 1, out := new_folder(), "--data", data))
        return out / "x-clip/model"

    @cache
    def evaluation(data: Path) -> Command:
        command: Command = [*own_cache, vtx, "evaluate", "--model", retriever(data), "--data", data]
        output_of(*command)  # the model's own copy of its towers has other cache keys
        return command

    def retrieval(data: Callable[[], Path]) -> Case:
        def ours() -> Command:
            retriever(data())
            return training("X-CLIP", TINY_TOWERS / "vit", 2, new_folder(), "--data", data())

        return processes(ours, lambda: [PEERS / "retrieval.py", data(), TINY_TEXT, "2"])

    def evaluate(data: Callable[[], Path]) -> Case:
        return processes(
            lambda: evaluation(data()),
            lambda: [PEERS / "retrieval.py", data(), TINY_TEXT, "0"],
        )

    dinov2 = "facebook/dinov2-small"

    # On the quickstart's own clips: the generated ones are all alike, which training refuses.
    @cache
    def captioner() -> Path:
        output_of(*training("VNS-GRU", dinov2, 30, out := new_folder(), "--limit", "20"))
        return out / "vns-gru/model"

    def caption(videos: Callable[[], Path]) -> Case:
        def ours() -> Command:
            empty_cache = ["env", f"VTX_CACHE={new_folder()}"]
            return [*empty_cache, vtx, "caption", videos(), "--model", captioner()]

        return processes(
            ours, lambda: [PEERS / "caption.py", openvino_model("visual", dinov2, "bf16"), videos()]
        )

    return {
        "caption-one-clip": caption(lambda: generated_videos(1, "640x360", 30, 9)),
        "caption-folder": caption(lambda: inputs.videos),
        "check-small": check(lambda: generated_dataset(20)),
        "check-large": check(lambda: inputs.dataset),
        "corpus-stats": corpus("stats", lambda: inputs.captions[:1]),
        "corpus-stats-tenfold": corpus("stats", lambda: inputs.tenfold_captions[:1]),
        "corpus-compare": corpus("compare", lambda: inputs.captions),
        "corpus-compare-tenfold": corpus("compare", lambda: inputs.tenfold_captions),
        "evaluate-small": evaluate(lambda: generated_dataset(20)),
        "evaluate-large": evaluate(lambda: inputs.dataset),
        "retrieval-small": retrieval(lambda: generated_dataset(20)),
        "retrieval-large": retrieval(lambda: inputs.dataset),
        "score-small": score(lambda: [generated_captions(10, 5), generated_captions(10, 1)]),
        "score-tenfold": score(lambda: inputs.tenfold_captions),
    }
