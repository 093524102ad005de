#!/usr/bin/env bash
# enter.sh ROOT PYTHON COMMAND...: runs it as root in that root, with only a loopback network and PYTHON at /opt/python.
# It has a control group of its own at /sys/fs/cgroup, and nothing survives it.
set -euo pipefail

if [[ $$ != 1 ]]; then
  parent=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)
  group=$(mktemp -d "$parent/opsmith-trial.XXXXXX")
  trap 'find "$group" -depth -type d -delete' EXIT
  (echo "$BASHPID" >"$group/cgroup.procs" && exec unshare --cgroup --ipc --mount --net --uts --pid --kill-child "$0" "$@")
  exit
fi

mount --bind "$1" "$1"
cd "$1"
mkdir -p opt/python
mount --bind -o ro "$2" opt/python
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run
# Not chroot, under which the kernel refuses the user namespace that bubblewrap needs.
pivot_root . mnt
umount --lazy /mnt
ip link set lo up
hostname trial-host
env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "${@:3}"
