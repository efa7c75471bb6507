"""Scoring texts against clips with X-CLIP's four terms."""

import sys
from pathlib import Path

from harness import PEERS, Case, Inputs, reported


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    return {
        "xclip-score": Case(
            "pairs/s",
            lambda: reported("pairs_per_s", programs / "xclip_score"),
            lambda: reported("pairs_per_s", sys.executable, PEERS / "xclip_score.py"),
        )
    }
