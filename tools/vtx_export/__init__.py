"""Runs a retrieval model that `vtx export` wrote, with torch, transformers and pillow.

    import vtx_export

    model = vtx_export.load()
    scores = model.scores(["seorang pria bermain gitar"], ["a.mp4", "b.mp4"])  # [texts, clips]

A clip is a video file, which needs PyAV (pip install av), or a list of Pillow images.
`python -m vtx_export` checks that this installation gets vtx's own scores.
"""

import json
from pathlib import Path

from .aligned import Aligned
from .dual_encoder import DualEncoder
from .model import Model

HOME = Path(__file__).parent.parent
ARCHITECTURES: dict[str, type[Model]] = {"aligned": Aligned, "dual-encoder": DualEncoder}


def load(folder: Path | str = HOME, device: str = "cpu") -> Model:
    """By default, the export that holds this package."""
    file = Path(folder) / "export.json"
    description = json.loads(file.read_text(encoding="utf-8"))
    if (description.get("format"), description.get("version")) != ("vtx-export", 1):
        raise ValueError(f"{file} is not a vtx export of version 1; use the loader that came with it")
    return ARCHITECTURES[description["architecture"]](Path(folder), description, device)
