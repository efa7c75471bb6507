"""FAISS's flat index, one query at a time: search.py VECTORS.npy QUERIES.npy"""

import json
import statistics
import sys
import time

import faiss
import numpy as np

TOP = 10  # fewer than vtx's 1,024 candidates, which favours FAISS


def main() -> None:
    vectors, queries = np.load(sys.argv[1]), np.load(sys.argv[2])
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)

    def queries_per_s() -> float:
        start = time.perf_counter()
        for query in queries:
            index.search(query[None], TOP)
        return len(queries) / (time.perf_counter() - start)

    queries_per_s()
    print(json.dumps({"queries_per_s": statistics.median(queries_per_s() for _ in range(3))}))


if __name__ == "__main__":
    main()
