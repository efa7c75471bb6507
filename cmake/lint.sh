#!/usr/bin/env bash
# The checks behind `./run lint`. BUILD holds the compile commands of the aggregate units.
set -euo pipefail
build=$1
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find include tools experiments benchmarks tests -name '*.[chi]pp' -print0 | xargs -0 clang-format --dry-run --Werror
ruff check .
ruff format --check .
mypy
python -c 'import json, sys; print(*(unit["file"] for unit in json.load(sys.stdin)), sep="\n")' <"$build/compile_commands.json" |
  grep -v -e _verify_interface_header_sets/ -e /test_support_ |
  xargs -d '\n' -n 1 -P "${VTX_JOBS:-$(nproc)}" clang-tidy --quiet --config-file=.clang-tidy -p "$build"
echo "lint: clean"
