#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

launch=$(dirname "$0")/../../cmake/launch.sh
same_run() { python3 "$(dirname "$0")/../support/same_run.py" "$scratch/$1" "$scratch/$2"; }
"$launch" "$bin/test_cluster" --order decl --ranks 3

# compare NAME EXPERIMENT OPTIONS...: two ranks against one process. Each has its own cache, so both encode.
tiny=(--text "$towers/distilbert" --limit 20 --seeds 1 --precision fp32 --device cpu --threads 1)
compare() {
  for ranks in 1 2; do
    VTX_CACHE=$VTX_CACHE-$ranks "$launch" "$bin/$2" "${tiny[@]}" "${@:3}" --ranks $ranks --json \
      --out "$scratch/$1-$ranks" >"$scratch/printed"
  done
  [ "$(grep -c '"rows"' "$scratch/printed")" = 1 ]
  grep '"ranks": 2' "$scratch/$1-2/results.json"
  same_run "$1-1" "$1-2"
}
"$bin/quickstart" "${tiny[@]}" --visual "$towers/dinov2" --epochs 0 --rows X-CLIP --out "$scratch/toy" >&2
data=$VTX_CACHE/datasets/quickstart
tiny+=(--data "$data" --language id)

# No batch divides evenly, and some leave a rank nothing.
quickstart=(--visual "$towers/dinov2" --epochs 2 --set batch_size=7 --set hidden_width=32
  --set tagger_epochs=2 --set projection_width=32 --set learning_rate=1e-4)
compare frozen quickstart "${quickstart[@]}"
compare tuned quickstart --visual "$towers/vit" --rows X-CLIP --epochs 1 --freeze none --set frozen_blocks=1 \
  --set batch_size=9 --set projection_width=32 --set learning_rate=1e-4,2e-4 --set tower_learning_rate=1e-5 --seeds 2
compare reinforced best_captioning --visual "$towers/dinov2,$towers/vit" --rows consensus --epochs 1 \
  --set hidden_width=32 --set batch_size=3 --set learning_rate=1e-4 --set self_critical_epochs=1 \
  --set self_critical_batch_clips=3 --set self_critical_cross_entropy_share=0.5
tiny_vslan=(--config "$(dirname "$0")/../support/vslan-tiny.conf" --visual "$towers/vit,$towers/dinov2")
compare vslan vslan_streams "${tiny_vslan[@]}" --rows all-streams --set batch_size=7 --set learning_rate=1e-4

# A rank that dies, or is asked to stop, ends the job. Other numbers of ranks and threads finish it.
resumable=("$launch" "$bin/quickstart" "${tiny[@]}" "${quickstart[@]}" --checkpoint-every 1 --out "$scratch/killed")
signal_rank_when() {
  until "${@:2}" >/dev/null; do kill -0 $launcher; sleep 0.01; done
  kill "-$1" "$(pgrep -n -P $launcher)"
}
expect_failure() {
  timeout 30 tail --pid $launcher -s 0.1 -f /dev/null
  if wait $launcher; then false; fi
}
"${resumable[@]}" --ranks 2 >&2 & launcher=$!
signal_rank_when KILL grep -s '"step": 2' "$scratch/killed/vns-gru/logs/log.jsonl"
expect_failure

# X-CLIP's few updates would be over too soon, so a pipe in place of its log holds it up.
logs=$scratch/killed/x-clip/logs
mkdir -p "$logs" && mkfifo "$logs/log.jsonl"
"${resumable[@]}" --ranks 3 --threads 2 >&2 & launcher=$!
signal_rank_when TERM compgen -G "$logs/events.*"
timeout 30 cat "$logs/log.jsonl" >/dev/null
expect_failure
rm "$logs/log.jsonl"
"${resumable[@]}" >&2
[ "$(grep -c 'Resuming after' "$scratch/log")" = 3 ] # the tagger, VNS-GRU and X-CLIP
same_run frozen-1 killed

# An error that all ranks meet is told once. One that a single rank meets leaves none waiting.
[ "$(exit_code "$launch" "$bin/quickstart" --colour red --ranks 2)" = 2 ]
[ "$(grep -c "unrecognised option '--colour'" "$scratch/log")" = 1 ]
[ "$(exit_code timeout 30 "$launch" "$bin/quickstart" "${tiny[@]}" "${quickstart[@]}" --out /dev/null/run --ranks 2)" = 1 ]
grep 'error: rank 0: .*/dev/null/run' "$scratch/log"
[ "$(exit_code "$launch" "$bin/quickstart" --ranks none)" = 2 ]

mkdir "$scratch/videos"
cp "$data"/videos/clip00[0-4].mp4 "$scratch/videos"
echo damaged >"$scratch/videos/clip004b.mp4"
for ranks in 1 2; do
  if "$launch" "$bin/vtx" encode "$scratch/videos" --visual "$towers/vit" --threads 1 --no-cache --ranks $ranks \
    --out "$scratch/features-$ranks" >"$scratch/printed"; then false; fi
  [ "$(cut -d, -f1 "$scratch/printed")" = "5 clips" ]
done
[ "$(grep -c clip004b "$scratch/log")" = 2 ]
diff -r "$scratch/features-1" "$scratch/features-2"
evaluate=("$launch" "$bin/vtx" evaluate --model "$scratch/frozen-2/x-clip/model" --data "$data" --limit 40 --json)
one=$("${evaluate[@]}")
[ "$("${evaluate[@]}" --ranks 2)" = "$one" ]
