"""Frozen towers under maps that were solved for in closed form."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn import functional

from .model import Encoded, Model, unit
from .towers import TextTower, VisualTower


class Aligned(Model):
    """score = Σ weight·cos(query map, clip map) − the clip's hubness, its vector's last coordinate."""

    def __init__(self, folder: Path, description: dict[str, Any], device: str) -> None:
        super().__init__(folder, description, device)
        self.visual = {
            role: VisualTower(folder / role, usage, device) for role, usage in description["visual"].items()
        }
        self.text = [TextTower(folder / role, usage, device) for role, usage in description["text"].items()]

    def embed_text_batch(self, texts: Sequence[str]) -> Encoded:
        limit, known = self.description["max_words"], self.head["bag.ids"]
        tokens = self.text[-1].tokenize([text.lower() for text in texts], limit)
        bags = torch.stack([torch.isin(known, known.new_tensor(own)) for own in tokens])
        vectors = [unit(tower(texts, limit).whole) for tower in self.text]
        features = torch.cat([*vectors, unit(bags * self.head["bag.rarity"])], 1)
        evidence = self.description["evidence"].items()
        columns = [weight * self.direction(f"{name}.query", features) for name, weight in evidence]
        return Encoded(functional.pad(torch.cat(columns, 1), (0, 1), value=-1), [])

    def embed_frames(self, frames: Sequence[Image]) -> Encoded:
        seen = {role: tower(frames) for role, tower in self.visual.items()}
        shares = [
            (self.affine(f"{role}.classifier", own) / self.description["temperature"]).softmax(1)
            for role, own in seen.items()
            if f"{role}.classifier.weight" in self.head
        ]
        features = torch.cat([*map(unit, seen.values()), *shares], 1).mean(0, keepdim=True)
        vector = torch.cat(
            [self.direction(f"{name}.clip", features) for name in self.description["evidence"]], 1
        )
        return Encoded(torch.cat([vector, self.hubness(vector)], 1), [])

    def similarity(self, texts: Encoded, clips: Encoded) -> Tensor:
        return texts.whole @ clips.whole.T

    def hubness(self, vector: Tensor) -> Tensor:
        if "bank" not in self.head:
            return vector.new_zeros(1, 1)
        bank, beta = self.head["bank"], self.description["beta"]
        return ((beta * vector @ bank.T).logsumexp(1, keepdim=True) - math.log(len(bank))) / beta

    def affine(self, name: str, x: Tensor) -> Tensor:
        return x @ self.head[f"{name}.weight"] + self.head[f"{name}.bias"]

    def direction(self, name: str, x: Tensor) -> Tensor:
        return unit(self.affine(name, x))
