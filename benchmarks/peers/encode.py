"""From a folder of videos to frame features, as a careful Python user would do it.

One frame a second, at most 12 a clip. Each core runs its own stream of decoding (decord), resizing (Pillow)
and encoding, except for `torch-default`: fp32, one clip at a time.
Loading and compiling the model are not timed.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

import decord  # isort: skip  # after torch, whose OpenMP runtime must load first

SIZE, MAX_FRAMES = 224, 12
VIDEO_SUFFIXES = {".avi", ".mkv", ".mov", ".mp4", ".webm"}


def read_frames(path: Path) -> np.ndarray:
    video = decord.VideoReader(str(path), num_threads=1)
    indices = np.arange(0, len(video), max(1, int(video.get_avg_fps())))
    if len(indices) > MAX_FRAMES:
        indices = indices[np.arange(MAX_FRAMES) * (len(indices) - 1) // (MAX_FRAMES - 1)]
    images = [Image.fromarray(frame) for frame in video.get_batch(indices).asnumpy()]
    pixels = np.stack([image.resize((SIZE, SIZE), Image.Resampling.BILINEAR) for image in images])
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1


class ClassToken(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tower = transformers.AutoModel.from_pretrained(name)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.tower(pixel_values=pixels).last_hidden_state[:, 0]


def make_encoder(
    engine: str, model: ClassToken, example: np.ndarray, streams: int
) -> Callable[[np.ndarray], Any]:
    if engine == "openvino-bf16":
        import openvino

        graph = openvino.convert_model(
            model, example_input=torch.from_numpy(example), input=[-1, 3, SIZE, SIZE]
        )
        settings = {"INFERENCE_PRECISION_HINT": "bf16", "NUM_STREAMS": streams}
        compiled = openvino.Core().compile_model(graph, "CPU", settings)
        return lambda pixels: compiled.create_infer_request().infer(pixels)
    dtype = torch.bfloat16 if engine == "torch-bf16" else torch.float32
    model.to(dtype)
    if streams > 1:
        torch.set_num_threads(1)
    return torch.inference_mode()(lambda pixels: model(torch.from_numpy(pixels).to(dtype)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["torch-default", "torch-fp32", "torch-bf16", "openvino-bf16"])
    parser.add_argument("tower")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()

    paths = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES)
    streams = 1 if options.engine == "torch-default" else len(os.sched_getaffinity(0))
    example = read_frames(paths[0])
    encode = make_encoder(options.engine, ClassToken(options.tower).eval(), example, streams)

    def process(path: Path) -> int:
        pixels = read_frames(path)
        encode(pixels)
        return len(pixels)

    with ThreadPoolExecutor(streams) as pool:
        list(pool.map(encode, [example] * streams))
        start = time.perf_counter()
        frames = sum(pool.map(process, paths))
        print(json.dumps({"frames_per_s": frames / (time.perf_counter() - start)}))


if __name__ == "__main__":
    main()
