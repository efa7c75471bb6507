#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

# Word2VisualVec and its captioner on two ranks, against one process.
compare() {
  for ranks in 1 2; do
    "$(dirname "$0")/../../cmake/launch.sh" "$bin/$1" --visual "$towers/vit,$towers/dinov2" --text "$towers/distilbert" \
      --limit 20 --epochs 2 --precision fp32 --device cpu --threads 1 --set batch_size=7 --set learning_rate=1e-4 \
      --set hidden_width=32 --set word_width=16 "${@:2}" --ranks $ranks --out "$scratch/$1-$ranks" >&2
  done
  python3 "$(dirname "$0")/../support/same_run.py" "$scratch/$1-1" "$scratch/$1-2"
}
compare w2vv_audio --rows frames-and-sound --set gru_width=16 --set audio_words=16
tagged=(--data "$VTX_CACHE/datasets/w2vv_audio" --set tagger_epochs=2)
compare w2vv_fusion "${tagged[@]}" --rows neighbour-votes --set gru_width=16
compare w2vv_captioning "${tagged[@]}" --rows early-embedding --set beams=3
