"""Two towers under CLIP4Clip's or X-CLIP's head."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from .model import Encoded, Model, unit
from .towers import TextTower, VisualTower

TEMPERATURE = 0.01


def quick_gelu(z: Tensor) -> Tensor:
    return z * torch.sigmoid(1.702 * z)


class DualEncoder(Model):
    def __init__(self, folder: Path, description: dict[str, Any], device: str) -> None:
        super().__init__(folder, description, device)
        self.visual = VisualTower(folder / "visual", description["visual"], device)
        self.text = TextTower(folder / "text", description["text"], device)
        self.kind, *options = description["similarity"].split()
        self.padded = "unmasked" in options
        self.relate = {"mean": torch.zeros_like, "lstm": self.lstm, "transformer": self.frame_transformer}[
            description["temporal"]
        ]
        self.score_clip = {
            "cosine": self.cosine,
            "multi-grained": self.multi_grained,
            "tight-transformer": self.tight_transformer,
        }[self.kind]
        with torch.no_grad():
            self.blank = self.project("frame_projection", self.visual.blank_frame()) if self.padded else None

    def embed_text_batch(self, texts: Sequence[str]) -> Encoded:
        features = self.text(texts, self.description["max_words"], self.padded)
        sentences = self.project("token_projection", features.whole)
        if self.kind == "tight-transformer":
            return Encoded(unit(sentences), list(sentences[:, None]))
        return Encoded(
            unit(sentences), [unit(self.project("token_projection", own)) for own in features.parts]
        )

    def embed_frames(self, frames: Sequence[Image]) -> Encoded:
        shared = self.project("frame_projection", self.visual(frames))
        related = shared + self.relate(shared)
        if self.blank is not None:
            shared = torch.cat([shared, self.blank.expand(self.description["max_frames"] - len(shared), -1)])
        parts = related if self.kind == "tight-transformer" else unit(shared)
        return Encoded(unit(unit(related).mean(0, keepdim=True)), [parts])

    def similarity(self, texts: Encoded, clips: Encoded, batch_size: int = 512) -> Tensor:
        rows = []
        for first in range(0, len(texts.parts), batch_size):
            sentences, parts = (grain[first : first + batch_size] for grain in texts)
            words = pad_sequence(parts, batch_first=True)
            real = pad_sequence([own.new_ones(len(own), dtype=torch.bool) for own in parts], batch_first=True)
            rows.append(
                torch.stack(
                    [self.score_clip(sentences, words, real, *c) for c in zip(*clips, strict=True)], 1
                )
            )
        return torch.cat(rows)

    # Each similarity scores sentences t [texts, width] and their words w [texts, words, width], zero
    # where `real` is false, against one clip v [width] and its frames f [frames, width].

    def cosine(self, t: Tensor, w: Tensor, real: Tensor, v: Tensor, f: Tensor) -> Tensor:
        return t @ v

    def multi_grained(self, t: Tensor, w: Tensor, real: Tensor, v: Tensor, f: Tensor) -> Tensor:
        m = {name.removeprefix("similarity."): matrix for name, matrix in self.head.items()}

        def attend(x: Tensor, name: str, mask: Tensor | None = None) -> Tensor:
            logits, count = x if mask is None else x.masked_fill(~mask, -torch.inf), x.shape[-1]
            return ((logits / TEMPERATURE).softmax(-1) @ m[name][:count, :count] * x).sum(-1)

        terms = []
        if "global" in m:
            terms.append(t @ (m["global"] @ v))
        if "word_clip" in m:
            terms.append(attend(w @ v, "word_clip", real))
        if "sentence_frame" in m:
            terms.append(attend(t @ f.T, "sentence_frame"))
        if "local" in m:
            grid = w @ (m["local"] @ f.T)
            columns = attend(attend(grid.mT, "column_words", real[:, None]), "column_summaries")
            terms.append((columns + attend(attend(grid, "row_frames"), "row_summaries", real)) / 2)
        return torch.stack(terms).mean(0)

    def tight_transformer(self, t: Tensor, w: Tensor, real: Tensor, v: Tensor, f: Tensor) -> Tensor:
        first = self.transformer("similarity.encoder", torch.cat([w, f.expand(len(w), -1, -1)], 1))[:, 0]
        hidden = quick_gelu(self.linear("similarity.hidden", self.norm("similarity.norm", first)))
        return self.linear("similarity.logit", hidden)[:, 0]

    def lstm(self, frames: Tensor) -> Tensor:
        hidden = cell = torch.zeros_like(frames[0])
        outputs = []
        for inputs in self.linear("temporal.cell.input", frames):
            write, keep, candidate, show = (inputs + self.linear("temporal.cell.recurrent", hidden)).chunk(4)
            cell = keep.sigmoid() * cell + write.sigmoid() * candidate.tanh()
            hidden = show.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return torch.stack(outputs)

    def frame_transformer(self, frames: Tensor) -> Tensor:
        return self.transformer("temporal.encoder", frames[None])[0]

    def transformer(self, name: str, x: Tensor) -> Tensor:
        """On [sequences, length, width]."""
        heads = x.shape[2] // 64 if x.shape[2] % 64 == 0 else 1
        x = x + self.head[f"{name}.positions"][: x.shape[1]]
        for block in (f"{name}.blocks.{number}" for number in range(4)):
            qkv = self.linear(f"{block}.qkv", self.norm(f"{block}.attention_norm", x))
            mixed = functional.scaled_dot_product_attention(
                *qkv.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            )
            x = x + self.linear(f"{block}.output", mixed.transpose(1, 2).flatten(2))
            inner = quick_gelu(self.linear(f"{block}.expand", self.norm(f"{block}.feed_forward_norm", x)))
            x = x + self.linear(f"{block}.contract", inner)
        return x

    def project(self, name: str, x: Tensor) -> Tensor:
        if f"{name}.mean" not in self.head:
            return x
        return self.linear(f"{name}.linear", (x - self.head[f"{name}.mean"]) * self.head[f"{name}.scale"])

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.head[f"{name}.weight"], self.head.get(f"{name}.bias"))

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(
            x, x.shape[-1:], self.head[f"{name}.weight"], self.head[f"{name}.bias"], 1e-12
        )
