#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

clip=(--visual "$towers/clip" --text "$towers/clip")
unaligned=(--visual "$towers/vit" --text "$towers/distilbert")
"$bin/quickstart" "${clip[@]}" --epochs 0 --limit 12 --rows X-CLIP --out "$scratch/first" >&2
data=(--data "$VTX_CACHE/datasets/quickstart" --language id --limit 12)
rows() { "$bin/$1" "${data[@]}" --out "$scratch/$1" --json "${@:2}" | grep -o '"name": "[^"]*"' | cut -d'"' -f4 | paste -sd,; }

[ "$(rows msvd_id_table1 "${clip[@]}" --epochs 1)" = "Temporal transformer,No temporal encoder" ]
grep '"optimizer": "bert_adam"' "$scratch/msvd_id_table1/results.json"
grep 'Estimated time' "$scratch/log"
[ "$(rows msvd_id_table2 "${unaligned[@]}" --freeze visual --epochs 1)" = \
  "Both random,Random visual,Random text,Both pretrained" ]
"$bin/vtx" evaluate --model "$scratch/msvd_id_table2/both-random/model" "${data[@]}"
[ "$(rows retrieval_heads "${unaligned[@]}" --epochs 1 | tr -cd ,)" = ",,,,,,," ]
[ "$(rows zero_shot "${clip[@]}")" = "Dual softmax,QB-Norm,Cosine" ]

[ "$(exit_code "$bin/zero_shot" "${data[@]}" "${unaligned[@]}")" = 1 ]
grep 'were not trained together' "$scratch/log"
[ "$(exit_code "$bin/msvd_id_table3" "${data[@]}" "${clip[@]}")" = 2 ]
[ "$(exit_code "$bin/visual_towers" "${data[@]}" "${clip[@]}")" = 2 ]
