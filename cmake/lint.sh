#!/usr/bin/env bash
# lint.sh BUILD [NAME...]: the checks behind `./run lint`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find include tools experiments benchmarks tests -name '*.[chi]pp' -print0 | xargs -0 clang-format --dry-run --Werror
ruff check .
ruff format --check .
mypy
python cmake/lint_units.py "$@"
