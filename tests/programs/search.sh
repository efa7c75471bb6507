#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

videos=$scratch/videos
mkdir "$videos"
cp "$towers"/../video/{open_gop.{mp4,avi,mkv},mpeg4.avi,vp9.webm,hevc_10_bit.mp4,turned_90.mp4,bt709.mp4} "$videos"
options=(--model "$towers/../formats/retriever-1" --window 1 --precision fp32 --threads 1 --no-cache --json)
moments() { "$bin/vtx" search merah --index "$1" --top 99 --precision fp32 | sort; }

# Two runs at once do the work once.
"$bin/vtx" index "$videos" --index "$scratch/clean.vtx" "${options[@]}" >"$scratch/first.json" &
"$bin/vtx" index "$videos" --index "$scratch/clean.vtx" "${options[@]}" >"$scratch/second.json"
wait $!
[ "$(grep -ho '"added": [0-9]*' "$scratch"/{first,second}.json | sort | xargs)" = 'added: 0 added: 8' ]
moments "$scratch/clean.vtx" >"$scratch/clean"
[ "$(wc -l <"$scratch/clean")" = 32 ]

# Each run is killed inside one of its transactions, which its journal gives away; the first as it makes the file.
index=$scratch/killed.vtx
kills=0
for transaction in 1 3 4; do
  : >"$scratch/started"
  "$bin/vtx" index "$videos" --index "$index" "${options[@]}" >/dev/null &
  for ((seen = 0; seen < transaction; ++seen)); do
    while [ "$seen" != 0 ] && [ -e "$index-journal" ] && kill -0 $!; do :; done
    until [ "$index-journal" -nt "$scratch/started" ] || ! kill -0 $!; do :; done
  done
  kill -9 $! || true
  wait $! || kills=$((kills + 1))
  [ "$transaction" = 1 ] || moments "$index" >/dev/null
done
[ "$kills" -gt 0 ]
"$bin/vtx" index "$videos" --index "$index" "${options[@]}" | grep '"windows": 32'
moments "$index" | diff - "$scratch/clean"

# A model with a part of the user's own needs that user's program.
"$bin/own_policy" train --visual "$towers/dinov2" --text "$towers/distilbert" --epochs 1 --limit 30 --out "$scratch/run"
own=(--index "$scratch/own.vtx" --model "$scratch/run/motion/model")
[ "$(exit_code "$bin/vtx" index "$videos" "${own[@]}")" = 1 ]
grep "'motion'" "$scratch/log"
"$bin/own_policy" index "$videos" "${own[@]}" --json | grep '"added": 8'
"$bin/own_policy" search "$videos/turned_90.mp4" --index "$scratch/own.vtx" --top 1 | grep '1\.000.*turned_90'
