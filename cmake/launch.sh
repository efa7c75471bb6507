#!/usr/bin/env bash
# launch.sh PROGRAM [ARGUMENTS...]: becomes the program, or with `--ranks N` the launcher MPIEXEC of N copies.
set -euo pipefail

command=() ranks=1
while (($#)); do
  case $1 in
    --) command+=("$@"); break ;;
    --ranks) ranks=${2:-}; shift $(($# > 1)) ;;
    --ranks=*) ranks=${1#*=} ;;
    *) command+=("$1") ;;
  esac
  shift
done

if ! [[ $ranks =~ ^[1-9][0-9]{0,3}$ ]]; then
  echo "error: --ranks must be from 1 to 9999, not '$ranks'" >&2
  exit 2
fi
((ranks > 1)) || exec "${command[@]}"
if [ -z "${MPIEXEC:-}" ]; then
  echo "error: --ranks needs Open MPI's mpirun; install it, or set MPIEXEC" >&2
  exit 1
fi
if [ -z "${SLURM_JOB_ID:-}${PBS_JOBID:-}${LSB_JOBID:-}" ]; then # one machine, whose ranks need no network
  export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1} OMPI_MCA_btl=${OMPI_MCA_btl:-self,sm}
fi
# Unbound, as the ranks divide a machine's cores themselves. Containers often have no user but root.
exec "$MPIEXEC" -n "$ranks" --map-by node:OVERSUBSCRIBE --bind-to none --stdin none --allow-run-as-root "${command[@]}"
