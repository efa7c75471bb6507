"""Word2VisualVec in tuned PyTorch: bf16, packed sequences, a bag that is never formed, a fused optimiser.

Times training at the sizes of TRECVID 2017. LibTorch's GRU has no recurrent dropout, so this does less work.
With --plain it is PyTorch as it comes: fp32, word counts that go through the first layer, and RMSprop.
"""

import json
import sys
from contextlib import nullcontext

import torch
from precision import DEVICE, autocast, now
from torch import Tensor, nn
from torch.nn import functional

WORDS, WORD_WIDTH, GRU, HIDDEN, VISUAL = 9574, 500, 1024, 2048, 3072
BATCH, BATCHES, UNTIMED = 100, 24, 4


class Word2VisualVec(nn.Module):
    def __init__(self, vectors: Tensor, plain: bool) -> None:
        super().__init__()
        self.mean = nn.EmbeddingBag.from_pretrained(vectors)
        self.words = nn.Embedding.from_pretrained(vectors.clone(), freeze=False)
        self.bag = None if plain else nn.EmbeddingBag(WORDS, HIDDEN, mode="sum")
        if self.bag is not None:
            nn.init.normal_(self.bag.weight, std=0.012)
        self.gru = nn.GRU(WORD_WIDTH, GRU)
        self.first = nn.Linear(GRU + WORD_WIDTH + (WORDS if plain else 0), HIDDEN)
        self.last = nn.Linear(HIDDEN, VISUAL)

    def forward(self, captions: list[Tensor]) -> Tensor:
        packed = nn.utils.rnn.pack_sequence(captions, enforce_sorted=False).to(DEVICE)
        state = self.gru(packed._replace(data=functional.dropout(self.words(packed.data), 0.2)))[1][0]
        ids = torch.cat(captions).to(DEVICE)
        starts = torch.tensor([0, *map(len, captions[:-1])], device=DEVICE).cumsum(0)
        scales = [state, self.mean(ids, starts)]
        if self.bag is None:
            counts = torch.stack([caption.bincount(minlength=WORDS) for caption in captions])
            hidden = self.first(torch.cat([*scales, counts.to(state)], 1))
        else:
            hidden = self.first(torch.cat(scales, 1)) + self.bag(ids, starts)
        return self.last(functional.dropout(hidden.relu(), 0.2)).relu()


def main() -> None:
    plain = "--plain" in sys.argv
    count = BATCH * BATCHES
    captions = [(WORDS ** torch.rand(4 + i % 13)).long() - 1 for i in range(count)]
    features = torch.rand(count, VISUAL, device=DEVICE)
    model = Word2VisualVec(torch.randn(WORDS, WORD_WIDTH) * 0.2, plain).to(DEVICE)
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    # RMSprop has no fused form. Adam without momentum has, and differs only in its first updates.
    optimizer = (
        torch.optim.RMSprop(trained, 1e-4, 0.9, 1e-6)
        if plain
        else torch.optim.Adam(trained, 1e-4, betas=(0.0, 0.9), eps=1e-6, fused=True)
    )
    ends = []
    for batch in torch.randperm(count).split(BATCH):
        with nullcontext() if plain else autocast():
            predicted = model([captions[i] for i in batch.tolist()])
        optimizer.zero_grad()
        functional.mse_loss(predicted.float(), features[batch]).backward()
        nn.utils.clip_grad_norm_(trained, 5)
        optimizer.step()
        ends.append(now())
    rate = (BATCHES - UNTIMED) * BATCH / (ends[-1] - ends[UNTIMED - 1])
    print(json.dumps({"captions_per_s": rate, "parameters": sum(weight.numel() for weight in trained)}))


if __name__ == "__main__":
    main()
