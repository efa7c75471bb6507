"""Videos and texts to features."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from harness import (
    PEERS,
    TINY_TOWERS,
    Case,
    Inputs,
    generated_videos,
    openvino_model,
    output_of,
    reported,
    runs_per_s,
    small_videos,
    stored,
)

VIT, DINOV2 = "google/vit-base-patch16-224", "facebook/dinov2-small"
TEXT_TOWERS = {
    "bert": "google-bert/bert-base-multilingual-cased",
    "clip": "sentence-transformers/clip-ViT-B-32-multilingual-v1",
    "minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
TEXTS = 1000


def seeded_clip() -> Path:
    """CLIP ViT-B/32's vision half. Its speed does not depend on its weights."""
    model = "t.CLIPVisionModelWithProjection(t.CLIPVisionConfig())"
    script = f"import sys, transformers as t; t.set_seed(0); {model}.save_pretrained(sys.argv[1])"
    return stored("clip-b32", lambda folder: output_of(sys.executable, "-c", script, folder))


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    python = sys.executable

    def ours(tower: str | Path, videos: Path, *options: str) -> list[str | Path]:
        return [programs / "vtx", "encode", videos, "--visual", tower, "--no-cache", "--json", *options]

    def theirs(tower: str | Path, videos: Path, engine: str) -> list[str | Path]:
        if engine.startswith("torch"):
            return [python, PEERS / "encode.py", engine, tower, videos]
        return [python, PEERS / "encode.py", "openvino", openvino_model("visual", tower, engine), videos]

    def rate(tower: Callable[[], str | Path], engine: str, *options: str) -> Case:
        return Case(
            "frames/s",
            lambda: reported("frames_per_s", *ours(tower(), inputs.videos, *options)),
            lambda: reported("frames_per_s", *theirs(tower(), inputs.videos, engine)),
        )

    def process(tower: str | Path, videos: Callable[[], Path]) -> Case:
        return Case(
            "runs/s",
            lambda: runs_per_s(*ours(tower, videos())),
            lambda: runs_per_s(*theirs(tower, videos(), "bf16"), "--cold"),
        )

    @cache
    def texts() -> Path:
        lines = inputs.captions[0].read_text(encoding="utf-8-sig").splitlines()
        chosen = [line.partition(" ")[2] for line in lines[:: max(1, len(lines) // TEXTS)][:TEXTS]]
        (inputs.scratch / "texts.txt").write_text("\n".join(chosen))
        return inputs.scratch / "texts.txt"

    def text(tower: str, precision: str) -> Case:
        options = ["--text", tower, "--precision", "auto" if precision == "bf16" else precision]
        return Case(
            "texts/s",
            lambda: reported("texts_per_s", programs / "embed_texts", texts(), *options),
            lambda: reported(
                "texts_per_s", python, PEERS / "text.py", openvino_model("text", tower, precision), texts()
            ),
        )

    int8 = "int8", "--precision", "int8"
    return {
        "encode": rate(lambda: VIT, "bf16"),
        "encode-fast": rate(lambda: VIT, "int8", "--fast"),
        "encode-int8": rate(lambda: VIT, *int8),
        "encode-torch": rate(lambda: VIT, "torch-default"),
        "encode-fp32": rate(lambda: VIT, "torch-fp32", "--precision", "fp32"),
        "encode-dinov2": rate(lambda: DINOV2, "bf16"),
        "encode-dinov2-int8": rate(lambda: DINOV2, *int8),
        "encode-clip": rate(seeded_clip, "bf16"),
        "encode-clip-int8": rate(seeded_clip, *int8),
        "encode-resnet": rate(lambda: "microsoft/resnet-50", "bf16"),
        "encode-one-clip": process(VIT, lambda: generated_videos(1, "640x360", 30, 9)),
        "encode-1080p": process(VIT, lambda: generated_videos(1, "1920x1080", 30, 10)),
        "encode-ten-minutes": process(VIT, lambda: generated_videos(1, "640x360", 30, 600)),
        # With a tiny tower, so that what each clip costs besides the tower shows.
        "encode-thousand": process(TINY_TOWERS / "vit", lambda: small_videos(1000)),
        **{f"text-{name}": text(tower, "bf16") for name, tower in TEXT_TOWERS.items()},
        **{f"text-{name}-int8": text(tower, "int8") for name, tower in TEXT_TOWERS.items()},
    }
