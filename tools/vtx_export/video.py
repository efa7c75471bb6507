"""Picks a video's frames as vtx does."""

import math
import struct
import warnings
from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any

from PIL.Image import Image, Transpose

TOLERANCE_S = 0.75e-3  # containers round their timestamps
LONGEST_PAUSE_S = 60
HDR_TRANSFERS = 16, 18  # PQ and HLG


def thinned(count: int, limit: int) -> list[int]:
    kept = min(count, limit)
    return [k * (count - 1) // max(1, kept - 1) for k in range(kept)]


def pick(sampler: str, times_s: list[float], rate: float) -> list[int]:
    family, _, digits = sampler.partition(":")
    count = len(times_s)
    if family == "one-per-second":
        seconds = max(1, math.ceil(times_s[-1] + 1 / rate - TOLERANCE_S))
        return [bisect_right(times_s, second + TOLERANCE_S) - 1 for second in thinned(seconds, int(digits))]
    if family == "whole-frame-rate":
        step = max(1, int(rate))
        return [step * position for position in thinned(math.ceil(count / step), int(digits))]
    if family == "uniform":
        return [segment * count // int(digits) for segment in range(int(digits))]
    raise ValueError(f"this loader cannot draw the frames of the sampler '{sampler}'; pass lists of images")


def display_times_s(stamps: list[Any], rate: float, clock_may_jump: bool) -> list[float]:
    if None in stamps:
        return [frame / rate for frame in range(len(stamps))]
    if clock_may_jump:  # as where two recordings were joined
        steps = (later - earlier for earlier, later in pairwise(stamps))
        return list(accumulate((s if 0 <= s <= LONGEST_PAUSE_S else 1 / rate for s in steps), initial=0.0))
    ordered = sorted(stamps)  # AVI has only decoding times
    return [stamp - ordered[0] for stamp in ordered]


def upright(frame: Any, pixel_aspect: Fraction | int) -> Image:
    """Turned and mirrored as it is displayed. The pixels' shape is noted for the crop, and not resampled."""
    image = frame.to_image(interpolation="BICUBIC")
    if "DISPLAYMATRIX" in frame.side_data:
        a, b, _, c, d = struct.unpack_from("5i", frame.side_data["DISPLAYMATRIX"])
        if abs(b) > abs(a):
            image, a, d, pixel_aspect = image.transpose(Transpose.TRANSPOSE), c, b, 1 / Fraction(pixel_aspect)
        image = image.transpose(Transpose.FLIP_LEFT_RIGHT) if a < 0 else image
        image = image.transpose(Transpose.FLIP_TOP_BOTTOM) if d < 0 else image
    image.info["pixel_aspect"] = pixel_aspect
    return image


def read_frames(path: Path, sampler: str) -> list[Image]:
    """Decodes twice, first for the times, so that memory does not grow with the video's length."""
    import av  # only video files need it

    with path.open("rb") as file, av.open(file) as container:
        if not container.streams.video:
            raise ValueError(f"{path} has no video")
        if container.streams.video[0].color_trc in HDR_TRANSFERS:
            warnings.warn(f"{path} is HDR, which only vtx tone-maps, so its scores differ", stacklevel=1)
        clock_may_jump = container.format.name in ("mpeg", "mpegts")
        rate = float(container.streams.video[0].guessed_rate or 25)
        stamps = [frame.time for frame in container.decode(video=0)]
    if not stamps:
        raise ValueError(f"{path} has no frames")

    picked = pick(sampler, display_times_s(stamps, rate, clock_may_jump), rate)
    with path.open("rb") as file, av.open(file) as container:
        frames = enumerate(islice(container.decode(video=0), picked[-1] + 1))
        aspect = container.streams.video[0].sample_aspect_ratio or 1
        images = {i: upright(frame, aspect) for i, frame in frames if i in picked}
    return [images[i] for i in picked]
