#!/usr/bin/env bash
# namespaces.sh PROGRAM [ARGUMENTS...]: runs it as two ranks on two pretend machines, each with a network namespace
# and a host name of its own, joined by one virtual cable. Prints the bytes that crossed it. Needs root.
set -euo pipefail

if [ -n "${VTX_NAMESPACES:-}" ]; then # mpirun calls this script where it would call ssh
  exec ip netns exec "$VTX_NAMESPACES-2" unshare --uts sh -c "hostname second; ${*:2}"
fi

name=vtx-$$
trap 'ip netns del $name-1; ip netns del $name-2' EXIT
ip netns add $name-1
ip netns add $name-2
ip link add cable netns $name-1 type veth peer name cable netns $name-2
for side in 1 2; do
  ip -n $name-$side address add 192.0.2.$side/24 dev cable
  ip -n $name-$side link set cable up
  ip -n $name-$side link set lo up
done

VTX_NAMESPACES=$name ip netns exec $name-1 "${MPIEXEC:-mpirun}" --host 192.0.2.1,192.0.2.2 -n 2 --bind-to none \
  --stdin none --allow-run-as-root --prtemca plm_ssh_agent "$(readlink -f "$0")" --mca pml ob1 --mca btl tcp,self "$@"
echo "Bytes sent and received by the first machine:" $(ip netns exec $name-1 cat /sys/class/net/cable/statistics/{tx,rx}_bytes) >&2
