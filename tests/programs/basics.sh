#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

"$bin/quickstart" --visual "$towers/dinov2" --text "$towers/distilbert" --epochs 1 --limit 30 --rows X-CLIP \
  --out "$scratch/run" --json >"$scratch/run.json"
data=$VTX_CACHE/datasets/quickstart
"$bin/vtx" evaluate --model "$scratch/run/x-clip/model" --data "$data" --limit 30 --json >"$scratch/evaluate.json"
mean_rank() { grep -o '"t2v_mean_rank": [0-9.]*' "$1"; }
trained=$(mean_rank "$scratch/run.json")
[ "$trained" = "$(mean_rank "$scratch/evaluate.json")" ]

"$bin/quickstart" --visual "$towers/dinov2" --text "$towers/distilbert" --epochs 2 --limit 30 --rows VNS-GRU \
  --out "$scratch/run" --json >"$scratch/run.json"
captioner=$scratch/run/vns-gru/model
"$bin/vtx" evaluate --model "$captioner" --data "$data" --limit 30 --json --save-captions "$scratch/captions.json" \
  >"$scratch/evaluate.json"
cider() { grep -o '"cider_d": [0-9.]*' "$1"; }
trained=$(cider "$scratch/run.json")
[ "$trained" = "$(cider "$scratch/evaluate.json")" ]
IFS='"' read -r _ clip _ caption _ < <(grep -m1 clip "$scratch/captions.json")
cp "$data/videos/$clip.mp4" "$scratch/alone.mp4"
[ "$("$bin/vtx" caption "$scratch/alone.mp4" --model "$captioner" | cut -f2)" = "$caption" ]
[ "$(exit_code "$bin/vtx" caption "$scratch/absent.mp4" "$scratch/alone.mp4" --model "$captioner" --json)" = 1 ]
grep "\"caption\": \"$caption\"" "$scratch/log"

mkdir "$scratch/videos"
cp "$data/videos/clip001.mp4" "$scratch/videos/-a b.MP4"
"$bin/vtx" encode "$scratch/videos" --visual "$towers/vit" --out "$scratch/features" --json | grep '"clips": 1,'
grep -a "'shape': ([34], 32[,)]" "$scratch/features/-a b.npy" >/dev/null

touch "$scratch/videos/empty.mp4"
[ "$(exit_code "$bin/vtx" encode "$scratch/videos" --visual "$towers/vit")" = 1 ]
grep 'empty.mp4' "$scratch/log"
[ "$(exit_code "$bin/vtx" evaluate --model "$scratch" --data "$data")" = 1 ]
[ "$(exit_code "$bin/vtx" encode "$scratch/videos" --visaul x)" = 2 ]
grep 'did you mean --visual' "$scratch/log"

# A cosine cannot tell the sum of word vectors from their mean, but it can from their minimum and maximum.
"$bin/corpus_distance" --data "$data" --edited "$data/captions.id.txt" --text "$towers/distilbert" --limit 20 \
  --out "$scratch/study" --json >"$scratch/study.json"
[ "$(grep -o '"direct_mean": 0\.[0-9]\{6\}' "$scratch/study.json" | uniq | wc -l)" = 3 ]
