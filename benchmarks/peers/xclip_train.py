"""X-CLIP with ViT-B/32 in tuned PyTorch, with every weight trainable: xclip_train.py [UPDATES [PAIRS]]

It uses fused AdamW, and autocast if the processor has bf16. It times the fastest of two updates on 16 pairs
of 12 frames and 32 tokens. Decoding, normalising the pixels, X-CLIP's eight matrices and gradient clipping
are left out; vtx's side does all but the first.
"""

import json
import sys

import torch
from precision import DEVICE, autocast, now
from torch import Tensor
from torch.nn import functional
from transformers import CLIPConfig, CLIPModel

PAIRS, FRAMES, TOKENS = int(sys.argv[2]) if len(sys.argv) > 2 else 16, 12, 32


def pool(similarities: Tensor, axis: int) -> Tensor:
    return (similarities * (100 * similarities).softmax(axis)).sum(axis)


def scores_of(words: Tensor, frames: Tensor) -> Tensor:
    """[texts, clips], from unit vectors [texts, tokens, width] and [clips, frames, width]."""
    sentences, clips = words[:, -1], functional.normalize(frames.mean(1), dim=1)
    grid = torch.einsum("twd,cfd->twfc", words, frames)
    terms = (
        sentences @ clips.T,
        pool(words @ clips.T, 1),
        pool(torch.einsum("td,cfd->tfc", sentences, frames), 1),
        (pool(pool(grid, 1), 1) + pool(pool(grid, 2), 1)) / 2,
    )
    return torch.stack(terms).mean(0)


def main() -> None:
    torch.manual_seed(0)
    clip = CLIPModel(CLIPConfig()).to(DEVICE)
    optimizer = torch.optim.AdamW(clip.parameters(), lr=1e-6, fused=True)
    pixels = torch.randn(PAIRS * FRAMES, 3, 224, 224, device=DEVICE)
    ids = torch.randint(clip.config.text_config.vocab_size, (PAIRS, TOKENS), device=DEVICE)
    own = torch.arange(PAIRS, device=DEVICE)

    def timed_update() -> float:
        start = now()
        with autocast():
            words = clip.text_projection(clip.text_model(ids).last_hidden_state)
            frames = clip.visual_projection(clip.vision_model(pixels).pooler_output).view(PAIRS, FRAMES, -1)
        logits = 100 * scores_of(*(functional.normalize(x.float(), dim=2) for x in (words, frames)))
        loss = (functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)) / 2
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return now() - start

    updates = int(sys.argv[1]) if len(sys.argv) > 1 else 2
    print(json.dumps({"pairs_per_s": PAIRS / min(timed_update() for _ in range(updates))}))


if __name__ == "__main__":
    main()
