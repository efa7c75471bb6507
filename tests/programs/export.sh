#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

cp -r "$towers/../formats/retriever-1" "$scratch/model"
out=$("$bin/vtx" export "$scratch/model/")
[ "$out" = "$(realpath "$scratch")/model-export" ]
grep '"similarity": "multi-grained"' "$out/export.json"
for source in "$towers"/../../../tools/vtx_export/*.py; do cmp "$source" "$out/vtx_export/${source##*/}"; done

echo mine >"$out/export.json"
[ "$(exit_code "$bin/vtx" export "$scratch/model" --out "$out")" = 1 ]
[ "$(cat "$out/export.json")" = mine ]
[ "$(exit_code "$bin/vtx" export "$towers/../formats/captioner-1" --out "$scratch/captioner")" = 1 ]
grep 'a model for captioning' "$scratch/log"
[ ! -e "$scratch/captioner" ]
[ "$(exit_code "$bin/vtx" export)" = 2 ]
