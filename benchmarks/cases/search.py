"""Search over 100,000 windows: the warm coarse search, and a whole `vtx search`."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import PEERS, Case, Inputs, output_of, reported, runs_per_s, small_videos, stored

WINDOWS, WINDOWS_OF_A_VIDEO = 100_000, 10
QUERY = "seorang pria bermain gitar"


def write_vectors(folder: Path) -> None:
    """Unit vectors as wide as CLIP's. Neither side's time depends on their values."""
    import faiss  # slow, and other cases do without it

    draw = np.random.default_rng(0)
    for name, count in ("queries", 25), ("vectors", WINDOWS):
        vectors = draw.standard_normal((count, 512), dtype=np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        np.save(folder / f"{name}.npy", vectors)
    index = faiss.IndexFlatIP(512)
    index.add(vectors)
    faiss.write_index(index, str(folder / "vectors.faiss"))


def write_index(vtx: Path, vectors: Path, index: Path) -> None:
    """A real index of one video, with the vectors added as the windows of copies of it."""
    output_of(vtx, "index", small_videos(1), "--model", "concepts", "--index", index)
    with closing(sqlite3.connect(index)) as database, database:
        database.executemany(
            "INSERT INTO videos SELECT ?1, path || ?1, bytes, modified_ns, changed_ns, folder_inode, content,"
            " duration_s, finished, failure FROM videos WHERE id = 1",
            ([2 + video] for video in range(WINDOWS // WINDOWS_OF_A_VIDEO)),
        )
        database.executemany(
            "INSERT INTO windows (video, start_s, end_s, whole) VALUES (2 + ?1, ?2, ?2 + 1, ?3)",
            ((*divmod(row, WINDOWS_OF_A_VIDEO), own.tobytes()) for row, own in enumerate(np.load(vectors))),
        )


def cases(programs: Path, inputs: Inputs) -> dict[str, Case]:
    vtx = programs / "vtx"

    def file(name: str) -> Path:
        return stored("search-vectors", write_vectors) / name

    def arrays() -> list[Path]:
        return [file("vectors.npy"), file("queries.npy")]

    def index() -> Path:
        folder = stored(
            "search-index-1", lambda own: write_index(vtx, file("vectors.npy"), own / "index.vtx")
        )
        return folder / "index.vtx"

    return {
        "search": Case(
            "queries/s",
            lambda: reported("queries_per_s", programs / "coarse_search", *arrays()),
            lambda: reported("queries_per_s", sys.executable, PEERS / "search.py", *arrays()),
        ),
        "search-once": Case(
            "runs/s",
            lambda: runs_per_s(vtx, "search", QUERY, "--index", index()),
            lambda: runs_per_s(sys.executable, PEERS / "search_once.py", file("vectors.faiss"), QUERY),
        ),
    }
