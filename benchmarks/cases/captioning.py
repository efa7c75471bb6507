"""Training captioners and scoring captions."""

import sys
from pathlib import Path

from harness import PEERS, Case, Inputs, output_of, reported, runs_per_s


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    vtx, vns_gru, python = programs / "vtx", programs / "vns_gru", sys.executable
    vslan = programs / "vslan_train"
    return {
        "vns-gru": Case(
            "captions/s",
            lambda: reported("captions_per_s", vns_gru),
            lambda: reported(
                "captions_per_s", python, PEERS / "vns_gru.py", *output_of(vns_gru, "--lengths").split()
            ),
        ),
        "vslan": Case(
            "captions/s",
            lambda: reported("captions_per_s", vslan),
            lambda: reported(
                "captions_per_s", python, PEERS / "vslan.py", *output_of(vslan, "--lengths").split()
            ),
        ),
        # vtx's whole process, against the peer's time without Python's start-up.
        "score": Case(
            "runs/s",
            lambda: runs_per_s(
                vtx, "score", "--references", inputs.captions[0], "--hypotheses", inputs.captions[1]
            ),
            lambda: 1 / reported("seconds", python, PEERS / "coco.py", *inputs.captions),
        ),
    }
