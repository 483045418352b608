#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process: run each script in /steps, and report on the console how it went.
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin
[ ! -e /tables.index ] || export PMUSTAT_TABLES=/tables.index
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t debugfs debugfs /sys/kernel/debug
mount -t cgroup2 cgroup2 /sys/fs/cgroup
# A kernel message in the middle of a report would spoil it.
dmesg -n 1

cd /tmp || exit
for step in /steps/*; do
	sh -e "$step" </dev/null >"$step.out" 2>"$step.err"
	status=$?
	echo
	echo "@@ $status $(base64 -w0 "$step.out") $(base64 -w0 "$step.err") @@"
done

# The smallest x86 kernels cannot power off; QEMU ends at a reboot too.
[ "$(uname -m)" != x86_64 ] || reboot -f
poweroff -f
