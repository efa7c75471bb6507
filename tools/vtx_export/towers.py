"""The towers, as Transformers' own models."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL.Image import Image
from safetensors.torch import load_file
from torch import Tensor

from .model import Encoded, unit


def read_json(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def load_network(folder: Path, device: str) -> Any:
    (name,) = read_json(folder / "config.json")["architectures"]
    options = {"add_pooling_layer": False} if name in ("BertModel", "ViTModel", "XLMRobertaModel") else {}
    return getattr(transformers, name).from_pretrained(folder, **options).to(device).eval()


class VisualTower:
    def __init__(self, folder: Path, usage: dict[str, Any], device: str) -> None:
        self.network, self.usage = load_network(folder, device), usage
        self.processor = read_json(folder / "preprocessor_config.json")
        self.size: int = self.network.config.image_size

    def __call__(self, frames: Sequence[Image]) -> Tensor:
        """[frames, width]."""
        pixels = torch.from_numpy(np.stack([self.resize(frame.convert("RGB")) for frame in frames])) / 255
        mean, deviation = (torch.tensor(self.processor[key]) for key in ("image_mean", "image_std"))
        return self.encode(((pixels - mean) / deviation).permute(0, 3, 1, 2))

    def blank_frame(self) -> Tensor:
        return self.encode(torch.zeros(1, 3, self.size, self.size))

    def resize(self, frame: Image) -> Image:
        """With Pillow, since Transformers' processors round differently from one version to the next."""
        size, resample = self.size, self.processor["resample"]
        if not self.processor["do_center_crop"]:
            return frame.resize((size, size), resample)
        shown = frame.width * frame.info.get("pixel_aspect", 1), frame.height
        width, height = (self.processor["size"]["shortest_edge"] * side // min(shown) for side in shown)
        to_whole = round if self.usage["round_crop_to_even"] else int
        left, top = to_whole((width - size) / 2), to_whole((height - size) / 2)
        return frame.resize((width, height), resample).crop((left, top, left + size, top + size))

    def encode(self, pixels: Tensor) -> Tensor:
        output = self.network(pixel_values=pixels.to(self.network.device))
        if "image_embeds" in output:
            return output.image_embeds
        is_clip = self.network.config.model_type == "clip_vision_model"
        return output.pooler_output if is_clip else output.last_hidden_state[:, 0]


class TextTower:
    def __init__(self, folder: Path, usage: dict[str, Any], device: str) -> None:
        self.network, self.usage = load_network(folder, device), usage
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.is_clip = self.network.config.model_type == "clip_text_model"
        # The stages that Sentence Transformers lists after the network.
        self.takes_first, self.normalises = False, False
        self.dense: list[tuple[dict[str, Tensor], bool]] = []
        for stage in read_json(folder / "modules.json") if (folder / "modules.json").exists() else []:
            kind, own = stage["type"].rpartition(".")[2], folder / stage["path"]
            self.normalises |= kind == "Normalize"
            if kind == "Pooling":
                config = read_json(own / "config.json")
                self.takes_first = "cls" in config.get("pooling_mode", "") or config.get(
                    "pooling_mode_cls_token"
                )
            elif kind == "Dense":
                activation = read_json(own / "config.json").get("activation_function", "Tanh")
                self.dense.append((load_file(own / "model.safetensors", device), activation.endswith("Tanh")))

    def tokenize(self, texts: Sequence[str], max_words: int) -> list[list[int]]:
        cased = [text.lower() if self.usage["lowercase"] else text for text in texts]
        limit = min(max_words, self.usage["max_tokens"])
        return self.tokenizer(cased, truncation=True, max_length=limit).input_ids

    def __call__(self, texts: Sequence[str], max_words: int, padded: bool = False) -> Encoded:
        """With `padded`, the tokens go on with what the network gives for the text followed by id 0."""
        listed = self.tokenize(texts, max_words)
        length = min(max_words, self.usage["max_tokens"]) if padded else max(map(len, listed))
        ids = torch.tensor([own + [0] * (length - len(own)) for own in listed], device=self.network.device)
        real = torch.arange(length).lt(torch.tensor([[len(own)] for own in listed])).to(ids.device)

        states = self.network(input_ids=ids, attention_mask=real.long()).last_hidden_state
        if self.is_clip:
            sentences = states[range(len(listed)), [own.index(own[-1]) for own in listed]]
        elif self.takes_first:
            sentences = states[:, 0]
        else:
            sentences = (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        if padded:
            unmasked = self.network(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
            return Encoded(self.finish(sentences), list(self.finish(states.where(real[..., None], unmasked))))
        return Encoded(self.finish(sentences), list(self.finish(states[real]).split(real.sum(1).tolist())))

    def finish(self, x: Tensor) -> Tensor:
        if self.is_clip:
            return self.network.text_projection(x)
        for weights, has_tanh in self.dense:
            x = torch.nn.functional.linear(x, weights["linear.weight"], weights.get("linear.bias"))
            x = x.tanh() if has_tanh else x
        return unit(x) if self.normalises else x
