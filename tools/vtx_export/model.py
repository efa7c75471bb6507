"""What the architectures share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL.Image import Image
from safetensors.torch import load_file
from torch import Tensor

from .video import read_frames

Clip = Path | str | Sequence[Image]


class Encoded(NamedTuple):
    """Texts or clips at two grains. The inner product of a text's and a clip's `whole` is a coarse score."""

    whole: Tensor  # [count, width]
    parts: list[Tensor]  # [tokens or frames, width] for each, if the score reads them


class Model(ABC):
    def __init__(self, folder: Path, description: dict[str, Any], device: str) -> None:
        self.description = description
        self.head: dict[str, Tensor] = load_file(folder / "head.safetensors", device)

    def scores(self, texts: Sequence[str], clips: Sequence[Clip]) -> Tensor:
        """[texts, clips], higher meaning closer."""
        return self.similarity(self.embed_texts(texts), self.embed_clips(clips))

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str], batch_size: int = 64) -> Encoded:
        require_list(texts, "texts")
        starts = range(0, len(texts), batch_size)
        return join([self.embed_text_batch(texts[first : first + batch_size]) for first in starts])

    @torch.no_grad()
    def embed_clips(self, clips: Sequence[Clip]) -> Encoded:
        require_list(clips, "clips")
        return join([self.embed_frames(self.frames_of(clip)) for clip in clips])

    def frames_of(self, clip: Clip) -> Sequence[Image]:
        if isinstance(clip, Path | str):
            return read_frames(Path(clip), self.description["frames"])
        if not 1 <= len(clip) <= self.description["max_frames"]:
            raise ValueError(f"a clip has 1 to {self.description['max_frames']} frames, not {len(clip)}")
        return clip

    @abstractmethod
    def embed_text_batch(self, texts: Sequence[str]) -> Encoded: ...

    @abstractmethod
    def embed_frames(self, frames: Sequence[Image]) -> Encoded:
        """Of one clip."""

    @abstractmethod
    def similarity(self, texts: Encoded, clips: Encoded) -> Tensor:
        """[texts, clips]."""


def require_list(items: Sequence[object], name: str) -> None:
    if isinstance(items, Path | str) or len(items) == 0:
        raise ValueError(f"{name} must be a list that is not empty, even for one item")


def join(batches: list[Encoded]) -> Encoded:
    return Encoded(torch.cat([own.whole for own in batches]), [part for own in batches for part in own.parts])


def unit(x: Tensor) -> Tensor:
    return torch.nn.functional.normalize(x, dim=-1)
