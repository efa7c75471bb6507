"""Checks that exported models give the scores that vtx recorded: python -m vtx_export [FOLDER...]"""

import argparse
import json
import sys
from itertools import pairwise
from pathlib import Path

from PIL import Image
from safetensors import safe_open

from . import HOME, load

TOLERANCE = 2e-4


def largest_difference(folder: Path) -> float:
    model = load(folder)
    with safe_open(folder / "check.safetensors", "pt") as stored:
        frames = [Image.fromarray(frame.numpy()) for frame in stored.get_tensor("frames")]
        clips = [frames[first:last] for first, last in pairwise(stored.get_tensor("offsets").tolist())]
        scores = model.scores(json.loads(stored.metadata()["texts"]), clips)
        return float((scores - stored.get_tensor("scores")).abs().max())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m vtx_export", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[HOME], metavar="FOLDER")
    differences = {folder: largest_difference(folder) for folder in parser.parse_args().folders}
    for folder, difference in differences.items():
        print(f"{folder}: the largest difference from vtx's scores is {difference:.1e}")
    if not all(difference < TOLERANCE for difference in differences.values()):
        sys.exit(
            f"That should be below {TOLERANCE}. Have the files changed, or is Transformers older than 5?"
        )


if __name__ == "__main__":
    main()
