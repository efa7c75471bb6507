#!/bin/sh
# commit.sh FILE: writes the commit of the sources in the current folder, and "dirty" if they differ from it.
# Sources that Git does not track get no file.
rm -f "$1"
git ls-files --error-unmatch CMakeLists.txt >/dev/null 2>&1 || exit 0
commit=$(git rev-parse --quiet --verify HEAD) || exit 0
changes=$(git --no-optional-locks status --porcelain -- CMakeLists.txt cmake experiments include third_party)
mkdir -p "$(dirname "$1")"
echo "$commit${changes:+ dirty}" >"$1"
