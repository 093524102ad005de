#!/usr/bin/env bash
# Runs a Slurm cluster of two nodes on this machine, to try --cluster slurm on. It needs root, and Debian's slurmctld,
# slurmd, slurm-client, munge and iproute2. Each node has two of the resource npu, with no hardware behind them.
#
# Usage: scripts/slurm_cluster.sh FOLDER
#
# It prints the PATH that leads to this cluster, and runs until Ctrl-C or the end of its input. There it takes orders:
#   kill NODE    ends node1 or node2 and all its processes, as a power cut would
#   start NODE   starts it again
# Jobs in the partition urgent pre-empt those in the default one. CARD_FILES, such as /dev/davinci[0-1], names the cards.
set -euo pipefail
script=$(realpath "${BASH_SOURCE[0]}")
# shellcheck source=scripts/common.sh
source "$(dirname "$script")/common.sh"
PATH=/usr/sbin:/usr/bin:/sbin:/bin

[[ $# == 1 ]] || fail "usage: scripts/slurm_cluster.sh FOLDER"
folder=$(realpath -m "$1")
[[ $folder =~ ^[A-Za-z0-9_./-]{1,60}$ ]] || fail "Slurm needs a short, plain path for its sockets, and $folder is none"

if [[ $$ != 1 ]]; then
  [[ $EUID == 0 ]] || fail "slurmd needs root"
  for program in slurmctld slurmd srun munged ip; do
    command -v $program >/dev/null || fail "there is no $program; scripts/setup.sh --dev installs it"
  done
  [[ ! -e $folder || -z $(ls -A "$folder") ]] || fail "$folder is not empty; give a new folder"
  mkdir -p "$folder"/{bin,state}
  chmod 755 "$folder" "$folder/bin"
  # Slurm listens on every address, so it gets a network of its own, and its commands go there from outside.
  for command in srun scancel scontrol sinfo squeue; do
    cat >"$folder/bin/$command" <<EOF
#!/bin/sh
export SLURM_CONF=$folder/slurm.conf
[ -z "\$SLURMD_NODENAME" ] || exec /usr/bin/$command "\$@"
exec nsenter --net=$folder/network /usr/bin/$command "\$@"
EOF
    chmod 755 "$folder/bin/$command"
  done
  ln -s /proc/$$/ns/net "$folder/network"
  exec unshare --net --pid --fork --kill-child "$script" "$folder"
fi

write_configuration() {
  cat >"$folder/slurm.conf" <<EOF
ClusterName=opsmith
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/slurmctld.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n.pid
SlurmdLogFile=$folder/%n.log
SlurmdParameters=config_overrides
SlurmdTimeout=10
KillWait=2
ReturnToService=2
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,bf_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
GresTypes=npu
NodeName=node1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17001 CPUs=16 RealMemory=262144 Gres=npu:2
NodeName=node2 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17002 CPUs=16 RealMemory=262144 Gres=npu:2
PartitionName=npu Nodes=ALL Default=YES
PartitionName=urgent Nodes=ALL PriorityTier=2
EOF
  echo "Name=npu Count=2${CARD_FILES:+ File=$CARD_FILES}" >"$folder/gres.conf"
  export SLURM_CONF=$folder/slurm.conf
}

declare -A machine_of

# In a process namespace of its own, so that nothing of the node outlives it.
start_node() {
  mkdir -p "$folder/$1"
  unshare --pid --fork --kill-child --mount-proc bash -c "slurmd -D -N $1 & wait" >/dev/null 2>&1 &
  machine_of[$1]=$!
  disown
}

ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, getaddrinfo finds no address to listen on.
write_configuration
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
munged --force --socket="$folder/munge.socket" --key-file="$folder/munge.key" --log-file="$folder/munge.log" \
  --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" 2>/dev/null
slurmctld -D >/dev/null 2>&1 &
start_node node1
start_node node2
until [[ $(sinfo --noheader --partition=npu --format='%D %T' 2>/dev/null) == "2 idle" ]]; do
  ((SECONDS < 120)) || fail "the nodes did not come up; see the logs in $folder"
  sleep 0.2
done
echo "export PATH=$folder/bin:\$PATH"

trap exit INT TERM
while read -r order node; do
  if [[ $order == kill && -v machine_of[$node] ]]; then
    kill -KILL "${machine_of[$node]}"
    unset "machine_of[$node]"
  elif [[ $order == start && $node == node[12] && ! -v machine_of[$node] ]]; then
    start_node "$node"
  else
    echo "give kill for a node that runs, or start for one that does not, as in: kill node1" >&2
  fi
done
