"""Training captioners and scoring captions."""

import sys
from pathlib import Path

from harness import PEERS, Case, Inputs, output_of, reported, runs_per_s


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    vtx, python = programs / "vtx", sys.executable

    def training(name: str, peer: str, *options: str) -> Case:
        own = programs / name
        return Case(
            "captions/s",
            lambda: reported("captions_per_s", own, *options),
            lambda: reported(
                "captions_per_s",
                python,
                PEERS / peer,
                *options,
                *output_of(own, *options, "--lengths").split(),
            ),
        )

    return {
        "vns-gru": training("vns_gru", "vns_gru.py"),
        "vslan": training("vslan_train", "vslan.py"),
        "vslan-small": training("vslan_train", "vslan.py", "--small"),
        # vtx's whole process, against the peer's time without Python's start-up.
        "score": Case(
            "runs/s",
            lambda: runs_per_s(
                vtx, "score", "--references", inputs.captions[0], "--hypotheses", inputs.captions[1]
            ),
            lambda: 1 / reported("seconds", python, PEERS / "coco.py", *inputs.captions),
        ),
    }
