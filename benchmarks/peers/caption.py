"""Describes a folder of videos: caption.py MODEL FOLDER

MODEL is a visual tower that convert.py wrote. The decoder is VNS-GRU with random weights and a small
vocabulary, and writes eight words greedily for all the clips at once.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from encode import find_videos, read_frames
from engines import STREAMS, OpenVinoModel
from torch.nn import functional
from vns_gru import HIDDEN, SEMANTIC, VISUAL, VnsGru

WORDS, LENGTH = 100, 8


@torch.inference_mode()
def main() -> None:
    paths = find_videos(Path(sys.argv[2]))
    streams = min(STREAMS, len(paths))
    tower, model = OpenVinoModel(Path(sys.argv[1]), streams), VnsGru(torch.randn(WORDS, 300))
    with ThreadPoolExecutor(streams) as pool:
        side = tower.frame_side()
        features = np.stack(list(pool.map(lambda path: tower(read_frames(path, side)).mean(0), paths)))
    video = functional.pad(torch.from_numpy(features), (0, VISUAL - features.shape[1]))
    gates = [gate(video[:, :SEMANTIC].sigmoid(), video) for gate in model.gates]
    x, states, words = model.first(video), [torch.zeros(len(paths), HIDDEN)] * 2, []
    for _ in range(LENGTH):
        words.append((model.step(gates, x, states) @ model.project.weight @ model.vectors.T).argmax(1))
        x = model.project(model.vectors[words[-1]])
    for path, caption in zip(paths, torch.stack(words, 1).tolist(), strict=True):
        print(path, *caption)


if __name__ == "__main__":
    main()
