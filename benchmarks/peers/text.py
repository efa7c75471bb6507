"""Sentence vectors with OpenVINO: text.py MODEL TEXTS

MODEL is a folder that convert.py wrote, and TEXTS has one text a line. Texts are sorted by length, so that
batches hold little padding, and each core runs a stream. The rate counts tokenising, but not loading.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from engines import STREAMS, OpenVinoModel
from tokenizers import Tokenizer

BATCH = 64


def main() -> None:
    folder, texts = Path(sys.argv[1]), Path(sys.argv[2]).read_text().splitlines()
    model, tokenizer = OpenVinoModel(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()

    def embed(batch: list[list[int]]) -> np.ndarray:
        ids, mask = np.zeros((2, len(batch), len(batch[-1])), np.int64)
        for row, own in enumerate(batch):
            ids[row, : len(own)], mask[row, : len(own)] = own, 1
        return model(ids, mask)

    with ThreadPoolExecutor(STREAMS) as pool:
        list(pool.map(embed, [[[0] * 12] * BATCH] * STREAMS))
        start = time.perf_counter()
        ids = sorted((encoding.ids for encoding in tokenizer.encode_batch_fast(texts)), key=len)
        np.concatenate(list(pool.map(embed, (ids[top : top + BATCH] for top in range(0, len(ids), BATCH)))))
        print(json.dumps({"texts_per_s": len(texts) / (time.perf_counter() - start)}))


if __name__ == "__main__":
    main()
