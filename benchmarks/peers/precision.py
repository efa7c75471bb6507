"""Where the training peers run, and the type that PyTorch multiplies fastest there.

Emulated bf16 is several times slower than fp32. fp16 gets no loss scaling, which only flatters a peer.
"""

import os
import time

import torch

DEVICE = os.environ.get("PEER_DEVICE", "cpu")
if DEVICE == "cuda":
    DTYPE = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
elif torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported():
    DTYPE = torch.bfloat16
else:
    DTYPE = torch.float32


def autocast() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16 if DEVICE == "cpu" else DTYPE, DTYPE.itemsize == 2)


def now() -> float:
    """In seconds, once the device has done its work."""
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()
