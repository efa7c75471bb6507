#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

small=(--text "$towers/distilbert" --limit 24 --epochs 1 --set hidden_width=32 --set word_width=16 --threads 1 --json)
"$bin/w2vv_audio" "${small[@]}" --visual "$towers/vit" --set gru_width=16 --set audio_words=16 --out "$scratch/audio" >&2
data=$VTX_CACHE/datasets/w2vv_audio
small+=(--data "$data")
"$bin/w2vv_training_sets" "${small[@]}" --visual "$towers/vit" --set gru_width=16 --out "$scratch/sets" >&2

"$bin/w2vv_fusion" "${small[@]}" --visual "$towers/vit,$towers/dinov2" --set gru_width=16 --set tagger_epochs=2 \
  --out "$scratch/fusion" >"$scratch/row.json"
"$bin/vtx" evaluate --model "$scratch/fusion/neighbour-votes/model" --data "$data" --limit 24 --json >"$scratch/saved.json"
figure() { grep -o "\"$1\": [0-9.]*" "$2" | tail -n 1; }
trained=$(figure v2t_mir "$scratch/row.json")
[ "$trained" = "$(figure v2t_mir "$scratch/saved.json")" ]

mkdir "$scratch/videos"
cp "$data"/videos/clip00[0-2].mkv "$scratch/videos"
for model in fusion/neighbour-votes audio/frames-and-sound; do
  "$bin/vtx" index "$scratch/videos" --model "$scratch/$model/model" --index "$scratch/$model.vtx" >&2
  [ "$("$bin/vtx" search "lingkaran merah" --index "$scratch/$model.vtx" --json | grep -c '"path"')" = 3 ]
done

"$bin/w2vv_captioning" "${small[@]}" --visual "$towers/dinov2" --set classifier="$towers/vit" --set tagger_epochs=2 \
  --set beams=3 --out "$scratch/captions" >&2
[ "$("$bin/vtx" caption "$scratch/videos" --model "$scratch/captions/early-embedding/model" | wc -l)" = 3 ]
[ "$(exit_code "$bin/w2vv_captioning" "${small[@]}" --visual "$towers/dinov2" --out "$scratch/refused")" = 1 ]
grep 'need a visual tower with named classes' "$scratch/log"
