# Sourced by each tests/programs/NAME.sh BIN, which runs the built programs as a user would, on the tiny towers.
set -euo pipefail
bin=$1
towers=$(dirname "$0")/../fixtures/towers
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "failed at line $LINENO"; cat "$scratch/log"' ERR
export VTX_CACHE=$scratch/cache HF_HUB_OFFLINE=1
exec 2>"$scratch/log"
exit_code() { "$@" >&2 && echo 0 || echo $?; }
