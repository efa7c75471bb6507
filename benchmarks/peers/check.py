"""Checks a dataset as `vtx check` does: check.py DIR

Every listed clip must have captions, and a video of which a frame a second and the last one decode.
"""

import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import decord


def check_video(path: Path) -> None:
    video = decord.VideoReader(str(path), width=32, height=32, num_threads=1)
    video.get_batch([*range(0, len(video) - 1, max(1, int(video.get_avg_fps()))), len(video) - 1])


def main() -> None:
    folder = Path(sys.argv[1])
    captions = Counter(line.split()[0] for line in (folder / "captions.en.txt").read_text().splitlines())
    videos = {path.stem: path for path in (folder / "videos").iterdir()}
    clips = [clip for split in folder.glob("*_list.txt") for clip in split.read_text().split()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(check_video, (videos[clip] for clip in clips)))
    print(
        json.dumps({"clips": len(clips), "without_captions": [clip for clip in clips if not captions[clip]]})
    )


if __name__ == "__main__":
    main()
