"""Training Word2VisualVec."""

import sys
from pathlib import Path

from harness import PEERS, Case, Inputs, reported


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    def against(*flags: str) -> Case:
        return Case(
            "captions/s",
            lambda: reported("captions_per_s", programs / "w2vv"),
            lambda: reported("captions_per_s", sys.executable, PEERS / "w2vv.py", *flags),
        )

    return {"w2vv": against(), "w2vv-plain": against("--plain")}
