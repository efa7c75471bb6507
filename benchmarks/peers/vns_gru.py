"""VNS-GRU in tuned PyTorch (bf16, batches bucketed by length, fused Adam): vns_gru.py LENGTH...

Times the teacher phase at MSVD's sizes, on random captions of the given lengths.
"""

import json
import sys
from collections.abc import Callable

import torch
from precision import DEVICE, autocast, now
from torch import Tensor, nn
from torch.nn import functional

WORDS, VISUAL, SEMANTIC, HIDDEN, FACTOR, BATCH = 12596, 1536, 1300, 512, 64, 128
BoundGate = Callable[[Tensor, Tensor, Tensor | int], Tensor]


class Gate(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.a = nn.ModuleList(nn.Linear(SEMANTIC, FACTOR, False) for _ in range(3))
        self.b = nn.ModuleList(nn.Linear(width, FACTOR, False) for width in (HIDDEN, HIDDEN, VISUAL))
        self.c = nn.ModuleList(nn.Linear(FACTOR, HIDDEN, False) for _ in range(3))
        self.norm = nn.LayerNorm(HIDDEN, 1e-8)

    def forward(self, s: Tensor, v: Tensor) -> BoundGate:
        """Draws the dropout masks and computes what does not change over time."""
        s = functional.dropout(s)
        sx, sh, sv = (a(s) for a in self.a)
        from_video = self.c[2](sv * self.b[2](functional.dropout(v)))
        mask_x, mask_h = functional.dropout(s.new_ones(2, len(s), HIDDEN))
        return lambda x, h, reset: self.norm(
            self.c[0](sx * self.b[0](x * mask_x)) + reset * self.c[1](sh * self.b[1](h * mask_h)) + from_video
        )


class VnsGru(nn.Module):
    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = vectors
        self.first = nn.Linear(VISUAL, HIDDEN, False)
        self.project = nn.Linear(vectors.shape[1], HIDDEN, False)
        self.gates = nn.ModuleList(Gate() for _ in range(6))
        for weight in self.parameters():
            if weight.dim() == 2:
                nn.init.xavier_normal_(weight)

    @staticmethod
    def step(gates: list[BoundGate], x: Tensor, states: list[Tensor]) -> Tensor:
        """Replaces both layers' states, and returns the upper one."""
        for layer, (update, reset, candidate) in enumerate((gates[:3], gates[3:])):
            h = states[layer]
            z = update(x, h, 1).sigmoid()
            x = states[layer] = (1 - z) * h + z * candidate(x, h, reset(x, h, 1).sigmoid()).tanh()
        return x

    def forward(self, s: Tensor, v: Tensor, tokens: Tensor) -> Tensor:
        """Teacher-forced outputs [batch, step, vector width]."""
        gates = [gate(s, v) for gate in self.gates]
        states, mask = [s.new_zeros(len(s), HIDDEN)] * 2, functional.dropout(s.new_ones(len(s), HIDDEN))
        x, outputs = self.first(v), []
        for words in tokens.clamp(min=0).T:
            outputs.append((self.step(gates, x, states) * mask) @ self.project.weight)
            x = self.project(self.vectors[words])
        return torch.stack(outputs, 1)


def update(model: VnsGru, adam: torch.optim.Adam, s: Tensor, v: Tensor, captions: list[Tensor]) -> None:
    tokens = nn.utils.rnn.pad_sequence(captions, True, -100).to(DEVICE)
    real = tokens >= 0
    with autocast():
        logits = model(s, v, tokens)[real] @ model.vectors.T
    weights = (real / real.sum(1, keepdim=True))[real] / len(tokens)
    adam.zero_grad()
    (functional.cross_entropy(logits.float(), tokens[real], reduction="none") @ weights).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 40)
    adam.step()


def main() -> None:
    captions = [torch.randint(WORDS, (length,)) for length in sorted(map(int, sys.argv[1:]))]
    model = VnsGru(torch.randn(WORDS, 300, device=DEVICE) * 0.3).to(DEVICE)
    adam = torch.optim.Adam(model.parameters(), 3e-4, fused=True)
    s, v = torch.rand(BATCH, SEMANTIC, device=DEVICE), torch.rand(BATCH, VISUAL, device=DEVICE)
    seconds = []
    for _ in range(3 if DEVICE == "cpu" else 10):
        start = now()
        for first in range(0, len(captions), BATCH):
            update(model, adam, s, v, captions[first : first + BATCH])
        seconds.append(now() - start)
    parameters = sum(weight.numel() for weight in model.parameters())
    print(json.dumps({"captions_per_s": len(captions) / min(seconds[1:]), "parameters": parameters}))


if __name__ == "__main__":
    main()
