#!/usr/bin/env bash
source "$(dirname "$0")/../support/programs.sh"

# Which LibTorch ./run asks conda for, with stand-ins for conda and for the driver's program.
root=$(dirname "$0")/../..
source "$root/cmake/conda.sh"
mkdir "$scratch/bin"
echo 'mkdir -p "$6" && cp "$8" "$6/asked.yml"' >"$scratch/bin/micromamba"
echo 'echo "$CARD"' >"$scratch/bin/nvidia-smi"
chmod +x "$scratch"/bin/*
PATH=$scratch/bin:$PATH
libtorch() { sed -n 's/^  - libtorch=.*=//p' "$(build_environment "$root/environment.yml")/asked.yml"; }

export CARD
for case in '9.0 cuda*mkl*' '12.0 cuda*mkl*' '6.1 cuda12*mkl*' 'failed cpu_mkl*'; do
  CARD=${case% *}
  [ "$(libtorch)" = "${case#* }" ]
done
[ "$(VTX_LIBTORCH=cuda libtorch)" = 'cuda12*mkl*' ]
[ "$(CARD=9.0 VTX_LIBTORCH=cpu libtorch)" = 'cpu_mkl*' ]
