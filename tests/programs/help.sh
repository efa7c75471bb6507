#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"
root=$(dirname "$0")/../..

# suggests NAME COMMAND...
suggests() {
  local message status=0
  message=$("${@:2}" 2>&1) || status=$?
  [ $status = 2 ] && grep -F -- "did you mean $1?" <<<"$message" >&2
}

# Each command is in the manual, has a help, and is suggested for a typo, as is its first option.
walk() {
  local help name
  help=$("$bin/vtx" "$@" --help)
  if [[ $help == *"COMMAND [--help]"* ]]; then
    for name in $(awk '/^  /{print $1}' <<<"$help"); do
      suggests "$name" "$bin/vtx" "$@" "${name}x"
      walk "$@" "$name"
    done
  else
    echo "vtx $*"
    grep -q "\`vtx $*[ \`]" "$root/docs/commands.md"
    name=$(awk '/^  --/{print $1; exit}' <<<"$help")
    suggests "$name" "$bin/vtx" "$@" "${name}x"
  fi
}
walk

suggests quickstart "$root/run" quickstrat
suggests msvd_id_table4 "$root/run" msvd-id-table4
suggests test "$root/run" tests
