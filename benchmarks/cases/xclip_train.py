"""Fine-tuning both towers of X-CLIP."""

import sys
from functools import partial
from pathlib import Path

from harness import PEERS, Case, Inputs, reported


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    ours = partial(reported, "pairs_per_s", programs / "xclip_train")
    peer = partial(reported, "pairs_per_s", sys.executable, PEERS / "xclip_train.py")
    return {
        "xclip-train": Case("pairs/s", ours, peer),
        "xclip-train-grouped": Case("pairs/s", partial(ours, "--grouped"), peer),
    }
