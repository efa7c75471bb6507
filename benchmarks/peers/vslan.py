"""VSLAN in tuned PyTorch (bf16, batches bucketed by length, fused Adam): vslan.py [--small] LENGTH...

Times cross-entropy training on random captions of the given lengths. Whatever does not depend on the step
before is computed for all steps at once. tests/fixtures/make_vslan.py runs the same model.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass

import torch
from precision import DEVICE, autocast, now
from torch import Tensor, nn
from torch.nn import functional

BATCH, ITEMS, CELU = 64, 12, 1.3


@dataclass
class Shape:
    streams: tuple[int, ...] = (2048, 4096, 4096, 2048)
    words: int = 9659
    width: int = 1024
    heads: int = 8
    tags: int = 18
    syntax: int = 512
    tag_width: int = 128
    latent: int = 64


class LocalAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, size = heads, width // heads
        self.query, self.item = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width)
        self.query_gain, self.item_gain = (nn.Parameter(torch.ones(2 * width)) for _ in range(2))
        self.query_bias, self.item_bias = (nn.Parameter(torch.zeros(2 * width)) for _ in range(2))
        self.inner = nn.Parameter(torch.randn(size // 2, size) / size**0.5)
        self.inner_bias = nn.Parameter(torch.zeros(size // 2))
        self.score = nn.Parameter(torch.randn(size // 2) / size**0.5)
        self.gate = nn.Linear(size // 2, size)

    def maps(self, x: Tensor, gain: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
        """Two of [clip, head, row, size]. On single vectors layer_norm is a much faster group_norm."""
        shape = 2, self.heads, -1
        x = functional.celu(x, CELU).unflatten(-1, shape)
        x = functional.layer_norm(x, x.shape[-1:])
        x = torch.addcmul(bias.view(shape).to(x.dtype), x, gain.view(shape).to(x.dtype))
        return tuple(part.transpose(1, 2).contiguous() for part in x.unbind(2))

    def forward(self, items: Tensor) -> Callable[[Tensor], Tensor]:
        keys, values = self.maps(self.item(items), self.item_gain, self.item_bias)

        def attend(query: Tensor) -> Tensor:
            q, u = self.maps(self.query(query)[:, None], self.query_gain, self.query_bias)
            m = functional.linear(q * keys, self.inner, self.inner_bias).relu_()
            kept = functional.dropout(torch.ones_like(m[:, :, :1]), 0.1, self.training)
            shares = ((kept * self.score.to(m.dtype)) @ m.mT).softmax(-1)
            mixed = self.gate(m.mean(2, keepdim=True) * kept).sigmoid() * u * (shares @ values)
            return functional.dropout(mixed.flatten(1), 0.5, self.training)

        return attend


class StackedEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        d = shape.width
        self.stages: list[dict[str, nn.Module]] = []
        for number, width in enumerate(shape.streams):
            stage: dict[str, nn.Module] = {
                "embed": nn.Linear(width, d),
                "attention": LocalAttention(d, shape.heads),
                "from_attended": nn.Linear(d, d),
                "from_item": nn.Linear(d, d, False),
                "item_norm": nn.LayerNorm(d),
                "discount": nn.Linear(3 * d, d),
                "summary_norm": nn.LayerNorm(d),
            }
            self.stages.append(stage)
            for name, part in stage.items():
                self.add_module(f"stream{number}_{name}", part)
        self.join, self.norm = nn.Linear((len(shape.streams) + 1) * d, d), nn.LayerNorm(d)

    def forward(self, streams: list[Tensor]) -> tuple[Tensor, Tensor]:
        summaries: list[Tensor] = []
        memory = []
        for stage, raw in zip(self.stages, streams, strict=True):
            x = functional.dropout(functional.celu(stage["embed"](raw), CELU), 0.5, self.training)
            summaries = summaries or [x.mean(1)]
            g = summaries[-1]
            a = stage["attention"](x)(g)
            change = (stage["from_attended"](a)[:, None] + stage["from_item"](x)).relu_()
            memory.append(stage["item_norm"](x + functional.dropout(change, 0.3, self.training)))
            discount = stage["discount"](torch.cat([g, a, g * a], 1)).sigmoid()
            summaries.append(stage["summary_norm"](g + (1 - discount) * a))
        return self.norm(self.join(torch.cat(summaries, 1))), torch.cat(memory, 1)


class SyntaxEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        d, width, tag_width, latent = shape.width, shape.syntax, shape.tag_width, shape.latent
        self.tags = nn.Parameter(torch.randn(shape.tags, tag_width))
        self.prior_from_video, self.posterior_from_video, self.first = (nn.Linear(d, width) for _ in range(3))
        self.prior_from_step = nn.Linear(width, width, False)
        self.posterior_from_step = nn.Linear(width + tag_width, width, False)
        self.prior_moments, self.posterior_moments = (nn.Linear(width, 2 * latent) for _ in range(2))
        self.cell = nn.GRUCell(tag_width + latent, width)
        self.logits, self.code = nn.Linear(latent + width, shape.tags), nn.Linear(width, d)

    def prior(self, video: Tensor, states: Tensor) -> tuple[Tensor, ...]:
        hidden = self.prior_from_video(video)[:, None] + self.prior_from_step(states)
        return self.prior_moments(hidden.relu()).float().chunk(2, -1)

    def forward(
        self, video: Tensor, tags: Tensor, real: Tensor, noise: Tensor, kappa: float
    ) -> tuple[Tensor, Tensor]:
        context, states = self.posterior_from_video(video), [self.first(video).tanh()]
        moments, latents = [], []
        for e, normal in zip(functional.embedding(tags, self.tags).unbind(1), noise.unbind(1), strict=True):
            hidden = context + self.posterior_from_step(torch.cat([states[-1], e], 1))
            moments.append(self.posterior_moments(hidden.relu()).float())
            mean, log_variance = moments[-1].chunk(2, 1)
            latents.append(mean + (log_variance / 2).exp() * normal)
            states.append(self.cell(torch.cat([e, latents[-1]], 1), states[-1]))
        u = torch.stack(states, 1)
        mean, log_variance = torch.stack(moments, 1).chunk(2, 2)
        prior_mean, prior_log_variance = self.prior(video, u[:, :-1])
        spread = (log_variance.exp() + (mean - prior_mean) ** 2) / prior_log_variance.exp()
        divergence = (prior_log_variance - log_variance + spread - 1).sum(2) / 2
        logits = self.logits(torch.cat([torch.stack(latents, 1), u[:, :-1]], 2)).float()
        losses = functional.cross_entropy(logits[real], tags[real], reduction="none")
        return self.code(u[torch.arange(len(u)), real.sum(1)]), losses + kappa * divergence[real]


class Vslan(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, d = shape, shape.width
        self.encoder, self.syntax = StackedEncoder(shape), SyntaxEncoder(shape)
        self.words = nn.Parameter(torch.randn(shape.words, d))
        self.from_word, self.from_state = nn.Linear(d, 4 * d), nn.Linear(2 * d, 4 * d, False)
        self.attention = LocalAttention(d, shape.heads)
        self.merge, self.norm = nn.Linear(2 * d, d), nn.LayerNorm(d)
        self.output, self.logits = nn.Linear(2 * d, 2 * d), nn.Linear(d, shape.words)

    def drop(self, x: Tensor) -> Tensor:
        return functional.dropout(x, 0.5, self.training)

    def word_losses(self, context: Tensor, memory: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        attend = self.attention(memory)
        previous = functional.embedding(functional.pad(tokens[:, :-1], (1, 0)), self.words)
        h = cell = o = torch.zeros_like(context)
        outputs = []
        for gates in self.from_word(self.drop(functional.celu(previous, CELU))).unbind(1):
            i, f, g, out = (gates + self.from_state(torch.cat([context + self.drop(o), h], 1))).chunk(4, 1)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            h = out.sigmoid() * cell.tanh()
            a = self.norm(self.merge(torch.cat([h, attend(h)], 1)))
            o = functional.glu(self.output(torch.cat([a, h], 1)))
            outputs.append(o)
        logits = self.logits(self.drop(torch.stack(outputs, 1)[real]))
        return functional.cross_entropy(logits.float(), tokens[real], reduction="none")


def update(model: Vslan, adam: torch.optim.Adam, streams: list[Tensor], captions: list[Tensor]) -> None:
    tokens = nn.utils.rnn.pad_sequence(captions, True, -1).to(DEVICE)
    real, tokens = tokens >= 0, tokens.clamp(min=0)
    noise = torch.randn(*tokens.shape, model.shape.latent, device=DEVICE)
    with autocast():
        video, memory = model.encoder(streams)
        code, tag_losses = model.syntax(video, tokens % model.shape.tags, real, noise, 0.5)
        loss = (model.word_losses(video + code, memory, tokens, real) + tag_losses).mean()
    adam.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 10)
    adam.step()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--small", action="store_true")
    parser.add_argument("lengths", type=int, nargs="+")
    options = parser.parse_args()
    shape = Shape((768, 768, 384, 1000), 1502, 128, 4, 18, 64, 32, 4) if options.small else Shape()
    captions = [torch.randint(shape.words, (length,)) for length in sorted(options.lengths)]
    batches = [captions[first : first + BATCH] for first in range(0, len(captions), BATCH)]
    model = Vslan(shape).to(DEVICE)
    adam = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    streams = [torch.randn(BATCH, ITEMS, width, device=DEVICE) for width in shape.streams]
    seconds = []
    for _ in range(2):
        start = now()
        for batch in batches:
            update(model, adam, streams, batch)
        seconds.append(now() - start)
    parameters = sum(weight.numel() for weight in model.parameters())
    print(json.dumps({"captions_per_s": len(captions) / seconds[-1], "parameters": parameters}))


if __name__ == "__main__":
    main()
