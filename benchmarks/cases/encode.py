"""Folder to features."""

import sys
from pathlib import Path

from harness import PEERS, Case, Inputs, reported


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    vtx, python = programs / "vtx", sys.executable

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
    }
