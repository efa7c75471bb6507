"""Fine-tuning both towers of X-CLIP."""

import sys
from pathlib import Path

from harness import PEERS, Case, Inputs, reported


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    return {
        "xclip-train": Case(
            "pairs/s",
            lambda: reported("pairs_per_s", programs / "xclip_train"),
            lambda: reported("pairs_per_s", sys.executable, PEERS / "xclip_train.py"),
        )
    }
