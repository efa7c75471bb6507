"""The type that PyTorch multiplies fastest here. Emulated bf16 is several times slower than fp32."""

import torch

HAS_BF16 = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
DTYPE = torch.bfloat16 if HAS_BF16 else torch.float32
