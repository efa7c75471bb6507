#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

cp -r "$towers/vit" "$scratch/vit"
echo '{"size": 96}' >"$scratch/vit/preprocessor_config.json" # enough patches to merge
"$bin/quickstart" --visual "$scratch/vit" --text "$towers/distilbert" --epochs 1 --limit 30 --rows X-CLIP --fast \
  --out "$scratch/run" --json >"$scratch/run.json"
data=$VTX_CACHE/datasets/quickstart

# The model remembers --fast: it gets the same ranks, and asking for --fast again encodes nothing new.
evaluate() { "$bin/vtx" evaluate --model "$scratch/run/x-clip/model" --data "$data" --limit 30 --json "$@"; }
mean_rank() { grep -m1 -o '"t2v_mean_rank": [0-9.]*' "$1"; }
entries() { find "$VTX_CACHE/features" -type f | wc -l; }
evaluate >"$scratch/evaluate.json"
trained=$(mean_rank "$scratch/run.json")
[ "$trained" = "$(mean_rank "$scratch/evaluate.json")" ]
before=$(entries)
evaluate --fast >&2
[ "$(entries)" = "$before" ]

mkdir "$scratch/one" "$scratch/many"
cp "$data/videos/clip001.mp4" "$scratch/one"
cp "$data"/videos/clip00[1-4].mp4 "$scratch/many"
features() {
  "$bin/vtx" encode "$scratch/$1" --visual "$scratch/vit" --out "$scratch/out" "${@:2}" >&2
  cksum <"$scratch/out/clip001.npy"
}
alone=$(features one --fast --no-cache --threads 1)
[ "$(features many --fast --no-cache --threads 3)" = "$alone" ]
[ "$({ features one; features one --precision int8; features one --fast; } | sort -u | wc -l)" = 3 ]
