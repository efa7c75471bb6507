"""The quickstart's X-CLIP head on frozen towers, in tuned PyTorch: retrieval.py DIR TOWER EPOCHS

With 0 epochs it only scores the test split. Features count as cached: they are drawn at random, for 12 frames
a clip and the tokens that the tokeniser of the text tower TOWER gives. Products are bf16 where the processor
has it. Scoring sorts the texts by length and takes a few at a time, so that no grid is padded or leaves the
cache.
"""

import json
import math
import sys
from collections import defaultdict
from pathlib import Path

import torch
from precision import DTYPE
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from xclip_score import pool

FEATURES, WIDTH, FRAMES, MAX_WORDS, BATCH, CAPTIONS_AT_ONCE, TILE = 32, 256, 12, 32, 64, 2, 8


class Split:
    def __init__(self, clips: list[str], captions: dict[str, list[str]], tokenizer: Tokenizer) -> None:
        texts = [text for clip in clips for text in captions[clip]]
        self.counts = torch.tensor([len(captions[clip]) for clip in clips])
        self.owners = torch.repeat_interleave(self.counts)
        self.lengths = torch.tensor([min(len(own), MAX_WORDS) for own in tokenizer.encode_batch_fast(texts)])
        self.tokens = torch.empty(len(texts), MAX_WORDS, FEATURES, dtype=DTYPE).uniform_(-1, 1)
        self.frames = torch.randn(FRAMES, len(clips), FEATURES)


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frame, self.token = nn.Linear(FEATURES, WIDTH), nn.Linear(FEATURES, WIDTH)
        self.log_scale = nn.Parameter(torch.tensor(math.log(1 / 0.07)))

    def embed(self, layer: nn.Linear, features: Tensor) -> Tensor:
        return functional.normalize(layer(functional.dropout(features, 0.5, self.training)), dim=-1)

    def similarity(self, words: Tensor, lengths: Tensor, frames: Tensor) -> Tensor:
        """From words [text, word, width] and frames [frame, clip, width]."""
        words = words[:, : int(lengths.max())]
        padding = (torch.arange(words.shape[1]) >= lengths[:, None])[..., None] * -2.0
        clips, flat = functional.normalize(frames.mean(0), dim=1).T, frames.flatten(0, 1).T
        by_clip, grid = (words @ clips).float(), (words @ flat).float().unflatten(2, frames.shape[:2])
        by_word, by_frame = pool(grid, 2), pool(grid + padding[..., None] if padding.any() else grid, 1)
        fine = (pool(by_word + padding, 1) + pool(by_frame, 1)) / 2
        return (by_clip[:, 0] + pool(by_clip + padding, 1) + pool(grid[:, 0], 1) + fine) / 4


def train_epoch(head: Head, adam: torch.optim.AdamW, split: Split) -> None:
    head.train()
    firsts = split.counts.cumsum(0) - split.counts
    for turn in range(0, int(split.counts.min()) - 1, CAPTIONS_AT_ONCE):
        for clips in torch.randperm(len(firsts)).split(BATCH):
            texts = torch.cat([firsts[clips] + turn + k for k in range(CAPTIONS_AT_ONCE)])
            words, frames = (
                head.embed(head.token, split.tokens[texts]),
                head.embed(head.frame, split.frames[:, clips]),
            )
            scores = head.similarity(words, split.lengths[texts], frames)
            logits = head.log_scale.exp() * scores.unflatten(0, (CAPTIONS_AT_ONCE, -1))
            adam.zero_grad()
            (-sum(logits.log_softmax(over).diagonal(0, 1, 2).mean() for over in (1, 2))).backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1)
            adam.step()


@torch.no_grad()
def recall_at_1(head: Head, split: Split) -> float:
    head.eval()
    frames, order = head.embed(head.frame, split.frames).to(DTYPE), split.lengths.argsort()
    tiles = ((head.embed(head.token, split.tokens[own]), split.lengths[own]) for own in order.split(TILE))
    scores = torch.cat([head.similarity(words, lengths, frames) for words, lengths in tiles])
    return 100 * float((scores.argmax(1) == split.owners[order]).float().mean())


def main() -> None:
    folder, epochs = Path(sys.argv[1]), int(sys.argv[3])
    tokenizer = Tokenizer.from_file(f"{sys.argv[2]}/tokenizer.json")
    captions = defaultdict(list)
    for line in (folder / "captions.en.txt").read_text().splitlines():
        clip, _, text = line.partition(" ")
        captions[clip].append(text)

    def read(name: str) -> Split:
        return Split((folder / f"{name}_list.txt").read_text().split(), captions, tokenizer)

    head = Head()
    with torch.autocast("cpu", torch.bfloat16, enabled=DTYPE.itemsize == 2, cache_enabled=False):
        if epochs > 0:
            train, validation = read("train"), read("val")
            adam = torch.optim.AdamW(head.parameters(), 1e-3, fused=True)
            for _ in range(epochs):
                train_epoch(head, adam, train)
                recall_at_1(head, validation)
        print(json.dumps({"t2v_r1": recall_at_1(head, read("test"))}))


if __name__ == "__main__":
    main()
