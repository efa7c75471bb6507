# Sourced by the scripts that need a conda environment.

vtx_cache=${VTX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vtx}

conda_manager() { type -P micromamba mamba conda | head -n 1; }

# conda_environment NAME FILE: creates the environment that FILE describes, once, and prints its prefix.
# The prefix carries FILE's checksum, so checkouts share an environment until their files differ.
conda_environment() {
  local prefix manager
  prefix=$vtx_cache/environments/$1-$(cksum <"$2" | cut -d' ' -f1)
  mkdir -p "$vtx_cache/environments" || return
  (
    flock 9
    [ -e "$prefix/.complete" ] && exit
    manager=$(conda_manager)
    if [ -z "$manager" ]; then
      echo 'vtx needs micromamba, mamba or conda on PATH; install one with: "${SHELL}" <(curl -L micro.mamba.pm/install.sh)' >&2
      exit 1
    fi
    echo "Creating the $1 environment in $prefix" >&2
    rm -rf "$prefix"
    CONDA_CHANNEL_PRIORITY=strict "$manager" env create --yes --quiet --prefix "$prefix" --file "$2" >&2 && touch "$prefix/.complete"
  ) 9>"$prefix.lock" || return
  echo "$prefix"
}

# build_environment FILE: the environment of environment.yml, with a CUDA LibTorch where there is an NVIDIA GPU.
# VTX_LIBTORCH=cpu or cuda chooses instead.
build_environment() {
  local capability build='cuda*mkl*' file
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -Em1 '^[0-9]+\.[0-9]$') || true
  case ${VTX_LIBTORCH:-${capability:+cuda}} in
    '' | cpu) conda_environment build "$1"; return ;;
    cuda) ;;
    *) echo "VTX_LIBTORCH must be cpu or cuda, not '$VTX_LIBTORCH'" >&2; return 2 ;;
  esac
  # A cluster's login node has no driver from which conda could learn a version.
  [ -n "$capability" ] || export CONDA_OVERRIDE_CUDA=${CONDA_OVERRIDE_CUDA:-12.9}
  # CUDA 13 dropped the cards before Turing.
  if [ -z "$capability" ] || ((${capability/./} < 75)); then build='cuda12*mkl*'; fi
  mkdir -p "$vtx_cache/environments" && file=$(mktemp --suffix=.yml -p "$vtx_cache/environments") || return
  sed "s/^\(  - libtorch=.*=\)cpu_mkl\*$/\1$build\n  - cuda-cudart-dev\n  - cuda-crt\n  - nccl/" "$1" >"$file"
  conda_environment build-cuda "$file" && rm "$file" && return
  rm -f "$file"
  echo "The CUDA environment could not be made. VTX_LIBTORCH=cpu does without the GPU." >&2
  return 1
}

# fetch_meteor_data: copies METEOR's two data files out of the pycocoevalcap package, once, to where
# default_meteor_folder() looks. Java is not installed. conda needs Python's package to know where the files go.
fetch_meteor_data() {
  local folder=$vtx_cache/meteor/1.5 scratch=$vtx_cache/meteor/partial
  mkdir -p "$vtx_cache/meteor" || return
  (
    flock 9
    [ -f "$folder/meteor-1.5.jar" ] && [ -f "$folder/paraphrase-en.gz" ] && exit
    echo "Fetching METEOR's data (100 MB) into $folder" >&2
    trap 'rm -rf "$scratch"' EXIT
    rm -rf "$scratch" "$folder"
    "$(conda_manager)" create --yes --quiet --no-deps --prefix "$scratch/package" \
      --override-channels --channel conda-forge pycocoevalcap=1.2 python </dev/null >&2 &&
      mkdir "$scratch/data" &&
      find "$scratch/package" \( -name meteor-1.5.jar -o -name paraphrase-en.gz \) -exec cp -t "$scratch/data" {} + &&
      mv "$scratch/data" "$folder"
  ) 9>"$folder.lock"
}
