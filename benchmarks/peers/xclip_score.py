"""X-CLIP's four terms in tuned PyTorch: 1,024 texts of 32 words against 670 clips of 12 frames.

The features are in the fastest type already, a few texts at a time keep the grid in the cache, and clips are
the last dimension, so that every softmax vectorises. The eight learned matrices, which vtx applies, are left
out.
"""

import json
import time

import torch
from precision import DTYPE
from torch import Tensor
from torch.nn import functional

TEXTS, WORDS, CLIPS, FRAMES, WIDTH, TILE = 1024, 32, 670, 12, 512, 4


def pool(similarities: Tensor, over: int) -> Tensor:
    return (similarities * (100 * similarities).softmax(over)).sum(over)


def score_tile(words: Tensor, clips: Tensor, frames: Tensor) -> Tensor:
    """From words [text, word, width], clips [width, clip] and frames [width, frame·clip]."""
    sentences = words[:, 0]
    grid = (words @ frames).float().view(-1, WORDS, FRAMES, CLIPS)
    total = (sentences @ clips).float() + pool((words @ clips).float(), 1)
    total += pool((sentences @ frames).float().view(-1, FRAMES, CLIPS), 1)
    total += 0.5 * sum(pool(pool(grid, first), 1) for first in (1, 2))
    return total / 4


@torch.inference_mode()
def main() -> None:
    words = functional.normalize(torch.randn(TEXTS, WORDS, WIDTH), dim=2).to(DTYPE)
    frames = functional.normalize(torch.randn(FRAMES, CLIPS, WIDTH), dim=2).to(DTYPE)
    clips = functional.normalize(frames.mean(0), dim=1)
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        torch.cat([score_tile(tile, clips.T, frames.view(-1, WIDTH).T) for tile in words.split(TILE)])
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"pairs_per_s": TEXTS * CLIPS / min(seconds[1:])}))


if __name__ == "__main__":
    main()
