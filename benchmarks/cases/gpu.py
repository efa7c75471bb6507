"""Training on a GPU. These run only when they are named, with a Python whose PyTorch has CUDA."""

import sys
from functools import partial
from pathlib import Path

from harness import PEERS, Case, Inputs, output_of, reported

UPDATES, CLIPS = "12", "64"


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    on_gpu = "--device", "cuda"
    python = "env", "PEER_DEVICE=cuda", sys.executable
    vns_gru = programs / "vns_gru"
    xclip = partial(
        reported, "pairs_per_s", programs / "xclip_train", *on_gpu, "--updates", UPDATES, "--clips", CLIPS
    )
    xclip_peer = partial(reported, "pairs_per_s", *python, PEERS / "xclip_train.py", UPDATES, CLIPS)
    return {
        "gpu-vns-gru": Case(
            "captions/s",
            lambda: reported("captions_per_s", vns_gru, *on_gpu, "--epochs", "10"),
            lambda: reported(
                "captions_per_s", *python, PEERS / "vns_gru.py", *output_of(vns_gru, "--lengths").split()
            ),
        ),
        "gpu-xclip-train": Case("pairs/s", xclip, xclip_peer),
        "gpu-xclip-train-grouped": Case("pairs/s", partial(xclip, "--grouped"), xclip_peer),
    }
