"""The coarse search over 100,000 windows."""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from harness import PEERS, Case, Inputs, reported


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    @cache
    def files() -> list[Path]:
        """Unit vectors as wide as CLIP's. Neither side's time depends on their values."""
        draw = np.random.default_rng(0)
        paths = [inputs.scratch / "vectors.npy", inputs.scratch / "queries.npy"]
        for path, count in zip(paths, (100_000, 25), strict=True):
            vectors = draw.standard_normal((count, 512), dtype=np.float32)
            np.save(path, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        return paths

    return {
        "search": Case(
            "queries/s",
            lambda: reported("queries_per_s", programs / "coarse_search", *files()),
            lambda: reported("queries_per_s", sys.executable, PEERS / "search.py", *files()),
        )
    }
