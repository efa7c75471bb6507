#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

"$bin/quickstart" --visual "$towers/dinov2" --text "$towers/distilbert" --limit 6 --rows aligned --out "$scratch/toy"
data=$VTX_CACHE/datasets/quickstart
small=(--data "$data" --limit 30 --seeds 1 --epochs 1 --json)

"$bin/best_retrieval" "${small[@]}" --visual "$towers/vit,$towers/dinov2" --text "$towers/distilbert,$towers/bert" \
  --out "$scratch/best" >"$scratch/best.json"
[ "$(grep -c '"name"' "$scratch/best.json")" = 9 ]
"$bin/vtx" evaluate --model "$scratch/best/distillation/model" --data "$data" --limit 30 --json >"$scratch/saved.json"
mean_rank() { grep -o '"t2v_mean_rank": [0-9.]*' "$1" | tail -n 1; }
trained=$(mean_rank "$scratch/best.json")
[ "$trained" = "$(mean_rank "$scratch/saved.json")" ]

"$bin/caption_noise" "${small[@]}" --visual "$towers/vit" --text "$towers/distilbert" --out "$scratch/noise" >/dev/null
[ "$(cksum "$scratch"/noise/plain*/model/head.safetensors | cut -d' ' -f1 | sort -u | wc -l)" = 3 ]
head -n 1 "$scratch/noise/robust-40-wrong/suspects.csv" | grep 'id,caption,source,weight'
