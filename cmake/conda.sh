# Sourced by the scripts that need a conda environment.

vtx_cache=${VTX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vtx}

# conda_environment NAME FILE: creates the environment that FILE describes, once, and prints its prefix.
# The prefix carries FILE's checksum, so checkouts share an environment until their files differ.
conda_environment() {
  local prefix manager
  prefix=$vtx_cache/environments/$1-$(cksum <"$2" | cut -d' ' -f1)
  mkdir -p "$vtx_cache/environments" || return
  (
    flock 9
    [ -e "$prefix/.complete" ] && exit
    manager=$(type -P micromamba mamba conda | head -n 1)
    if [ -z "$manager" ]; then
      echo 'vtx needs micromamba, mamba or conda on PATH; install one with: "${SHELL}" <(curl -L micro.mamba.pm/install.sh)' >&2
      exit 1
    fi
    echo "Creating the $1 environment in $prefix" >&2
    rm -rf "$prefix"
    "$manager" env create --yes --quiet --prefix "$prefix" --file "$2" >&2 && touch "$prefix/.complete"
  ) 9>"$prefix.lock" || return
  echo "$prefix"
}
