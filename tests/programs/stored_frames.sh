#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

# Fine-tuning from the frames that `vtx encode --pixels` wrote gives the weights that the videos give.
train() {
  "$bin/quickstart" --visual "$towers/vit" --text "$towers/distilbert" --epochs 1 --limit 12 --rows X-CLIP --freeze none \
    --out "$scratch/$1" "${@:2}" >&2
  cksum <"$scratch/$1/x-clip/model/visual.safetensors"
}
expected=$(train from-videos)
cp -r "$VTX_CACHE/datasets/quickstart" "$scratch/data"
mv "$scratch/data/videos" "$scratch/videos"
"$bin/vtx" encode "$scratch/videos" --visual "$towers/vit" --pixels --out "$scratch/data/videos" >&2
found=$(train from-frames --data "$scratch/data")
[ "$found" = "$expected" ]

[ "$(exit_code "$bin/vtx" encode "$scratch/videos" --visual "$towers/vit" --pixels)" = 2 ]
[ "$(exit_code "$bin/vtx" encode "$scratch/videos" --visual "$towers/vit" --device cuda)" = 1 ]
