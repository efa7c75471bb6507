#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

"$bin/quickstart" --visual "$towers/dinov2" --text "$towers/distilbert" --epochs 0 --limit 6 --rows X-CLIP --out "$scratch/toy"
data=$scratch/data
cp -r "$VTX_CACHE/datasets/quickstart" "$data"
sed 's/ \([a-z]\)/ zz\1/g' "$data/captions.id.txt" >"$data/captions.en.txt"

"$bin/best_captioning" --data "$data" --visual "$towers/dinov2,$towers/vit" --text "$towers/distilbert" --limit 30 --seeds 1 \
  --epochs 1 --set tagger_epochs=2 --set self_critical_epochs=1 --set hidden_width=32 --out "$scratch/run" --json >"$scratch/run.json"
model=$scratch/run/consensus/model
figure() { grep -o "\"$1\": [0-9.]*" "$2" | cut -d' ' -f2; }
"$bin/vtx" evaluate --model "$model" --data "$data" --limit 30 --json >"$scratch/id.json"
trained=$(figure cider_d "$scratch/run.json" | tail -1)
[ "$trained" = "$(figure cider_d "$scratch/id.json")" ]
"$bin/vtx" evaluate --model "$model" --data "$data" --limit 30 --language English --json \
  --save-captions "$scratch/captions.json" >"$scratch/en.json"
trained=$(figure en_cider_d "$scratch/run.json" | tail -1)
[ "$trained" = "$(figure cider_d "$scratch/en.json")" ]

IFS='"' read -r _ clip _ caption _ < <(grep -m1 clip "$scratch/captions.json")
mv "$data/videos/$clip.mp4" "$scratch/alone.mp4"
rm -r "$data"
[[ $caption == zz* ]]
[ "$("$bin/vtx" caption "$scratch/alone.mp4" --model "$model" --language en | cut -f2)" = "$caption" ]
[ "$(exit_code "$bin/vtx" caption "$scratch/alone.mp4" --model "$model" --language fr)" = 1 ]
grep "writes 'en' and 'id', not 'fr'" "$scratch/log"
