"""From a folder of videos to frame features, as a careful Python user would do it.

One frame a second, at most 12 a clip. Each core runs its own stream of decoding (decord), resizing (Pillow)
and encoding, except for `torch-default`: fp32, one clip at a time. For `openvino`, TOWER is a folder that
convert.py wrote, and PyTorch is never imported. The printed rate leaves out loading and compiling the model.
"""

import argparse
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from engines import STREAMS, OpenVinoModel
from PIL import Image

MAX_FRAMES = 12
VIDEO_SUFFIXES = {".avi", ".mkv", ".mov", ".mp4", ".webm"}
Encoder = Callable[[np.ndarray], Any]


def find_videos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES)


def read_frames(path: Path, size: int, threads: int = 1) -> np.ndarray:
    import decord  # after torch, if that is used, whose OpenMP runtime must load first

    video = decord.VideoReader(str(path), num_threads=threads)
    indices = np.arange(0, len(video), max(1, int(video.get_avg_fps())))
    if len(indices) > MAX_FRAMES:
        indices = indices[np.arange(MAX_FRAMES) * (len(indices) - 1) // (MAX_FRAMES - 1)]
    images = [Image.fromarray(frame) for frame in video.get_batch(indices).asnumpy()]
    pixels = np.stack([image.resize((size, size), Image.Resampling.BILINEAR) for image in images])
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1


def make_encoder(engine: str, tower: str, streams: int) -> tuple[Encoder, int]:
    """With the side of the frames that it reads."""
    if engine == "openvino":
        compiled = OpenVinoModel(Path(tower), streams)
        return compiled, compiled.frame_side()
    import torch
    from convert import VisualTower

    dtype = torch.bfloat16 if engine == "torch-bf16" else torch.float32
    model = VisualTower(tower).to(dtype)
    if streams > 1:
        torch.set_num_threads(1)
    return torch.inference_mode()(lambda pixels: model(torch.from_numpy(pixels).to(dtype))), model.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["torch-default", "torch-fp32", "torch-bf16", "openvino"])
    parser.add_argument("tower")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cold", action="store_true", help="no warming up, when the whole process is timed")
    options = parser.parse_args()

    paths = find_videos(options.folder)
    streams = 1 if options.engine == "torch-default" else min(STREAMS, len(paths))
    encode, size = make_encoder(options.engine, options.tower, streams)

    def process(path: Path) -> int:
        pixels = read_frames(path, size, STREAMS if len(paths) == 1 else 1)
        encode(pixels)
        return len(pixels)

    with ThreadPoolExecutor(streams) as pool:
        if not options.cold:
            list(pool.map(process, paths[:1] * streams))
        start = time.perf_counter()
        frames = sum(pool.map(process, paths))
        print(json.dumps({"frames_per_s": frames / (time.perf_counter() - start)}))


if __name__ == "__main__":
    main()
