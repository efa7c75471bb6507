#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

"$bin/quickstart" --visual "$towers/dinov2" --text "$towers/distilbert" --epochs 0 --limit 6 --rows X-CLIP --out "$scratch/toy"
data=$VTX_CACHE/datasets/quickstart
tiny=(--config "$(dirname "$0")/../support/vslan-tiny.conf" --visual "$towers/vit,$towers/dinov2" --limit 20 --json)
figure() { grep -o "\"$1\": [0-9.e-]*" "$2" | tail -1 | cut -d' ' -f2; }

"$bin/vslan_rewards" "${tiny[@]}" --data "$data" --language id --set "reward_model=$towers/nli-roberta" \
  --out "$scratch/run" >"$scratch/run.json"
model=$scratch/run/with-entailment/model
"$bin/vtx" evaluate --model "$model" --data "$data" --limit 20 --count 5 --json >"$scratch/again.json"
for key in cider_d mbleu4 div2 beams_mbleu4; do
  trained=$(figure $key "$scratch/run.json")
  [ "$trained" = "$(figure $key "$scratch/again.json")" ]
done
mkdir "$scratch/swapped"
cp -r "$data"/{videos,captions.id.txt} "$scratch/swapped"
cp "$data/train_list.txt" "$scratch/swapped/test_list.txt"
cp "$data/test_list.txt" "$scratch/swapped/train_list.txt"
[ "$(exit_code "$bin/vtx" evaluate --model "$model" --data "$scratch/swapped")" = 1 ]
grep "was trained on" "$scratch/log"
"$bin/vtx" report "$scratch/run" --out "$scratch/report.html"
grep -c "Training loss, self-critical" "$scratch/report.html"

# A captioner without a latent code draws word by word.
caption() { "$bin/vtx" caption "$data/videos/clip000.mp4" --model "$@"; }
for model in "$model" "$towers/../formats/captioner-1"; do
  drawn=$(caption "$model" --count 3)
  [ "$(wc -l <<<"$drawn")" = 3 ]
  [ "$(caption "$model" --count 4 | sed 3q)" = "$drawn" ]
done
[ "$(caption "$model" --count 3 --seed 1)" != "$drawn" ]
caption "$model" --count 2 --json | grep '"mbleu4"'
[ "$(exit_code caption "$model" --count 0)" = 2 ]

[ "$(exit_code "$bin/vslan_transfer" "${tiny[@]}" --data "$data" --language id)" = 2 ]
grep "needs two datasets" "$scratch/log"

mkdir "$scratch/men"
for clip in 1 2 3 4 5 6; do
  printf 'c%s a man is playing game %s\n' $clip $clip
  printf 'c%s somebody is playing game %s\n' $clip $clip
done >"$scratch/men/captions.en.txt"
"$bin/vslan_contradictions" --data "$scratch/men" --model "$towers/nli-bert" --count 2 >"$scratch/table"
grep "Mean rewards of 2 captions" "$scratch/table"
grep "a man is not" "$scratch/table"
