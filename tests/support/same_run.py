"""same_run.py RUN RUN: fails unless two runs' losses, saved weights and test metrics agree within 1e-5."""

import json
import sys
from array import array
from collections.abc import Sequence
from pathlib import Path

TOLERANCE = 1e-5
Figures = dict[str, Sequence[float]]


def weights(run: Path) -> Figures:
    found: Figures = {}
    for file in run.glob("**/model/*.safetensors"):
        data = file.read_bytes()
        start = 8 + int.from_bytes(data[:8], "little")
        for name, entry in json.loads(data[8:start]).items():
            if entry.get("dtype") == "F32":
                first, last = entry["data_offsets"]
                found[f"{file.relative_to(run)} {name}"] = array("f", data[start + first : start + last])
    return found


def losses(run: Path) -> Figures:
    found: Figures = {}
    for file in run.glob("**/log.jsonl"):
        lines = map(json.loads, file.read_text().splitlines())
        found[str(file.relative_to(run))] = [line["loss"] for line in lines if line["kind"] == "update"]
    return found


def metrics(run: Path) -> Figures:
    rows = json.loads((run / "results.json").read_text())["rows"]
    return {f"{row['name']} {key}": [value or 0] for row in rows for key, value in row["metrics"].items()}


def agree(kind: str, ours: Figures, theirs: Figures) -> bool:
    if ours.keys() != theirs.keys():
        sys.exit(f"only one run has the {kind} {sorted(ours.keys() ^ theirs.keys())}")
    gaps = {
        name: max((abs(a - b) for a, b in zip(values, theirs[name], strict=True)), default=0)
        for name, values in ours.items()
    }
    worst = max(gaps, key=gaps.__getitem__)
    print(f"{sum(map(len, ours.values()))} {kind} differ by at most {gaps[worst]:.1e}, in {worst}")
    return all(gap <= TOLERANCE for gap in gaps.values())


if __name__ == "__main__":
    one, other = map(Path, sys.argv[1:])
    verdicts = [agree(read.__name__, read(one), read(other)) for read in (losses, weights, metrics)]
    sys.exit(not all(verdicts))
