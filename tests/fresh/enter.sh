#!/bin/sh
# enter.sh ROOT COMMAND: run a shell command in ROOT, in the checkout of its user "newcomer".
# Call it in mount and PID namespaces of its own, so that nothing outlives it.
set -eu
root=$1

# sudo needs a mount without nosuid, which a temporary folder's may have.
mount --bind "$root" "$root"
mount -o remount,bind,suid,dev,exec "$root"
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"
# No package's script may change the machine's settings.
mount --bind -o ro "$root/proc/sys" "$root/proc/sys"
mount --bind -o ro /sys "$root/sys"
mount --bind -o ro /sys/fs/cgroup "$root/sys/fs/cgroup"
exec chroot "$root" su --login newcomer --command "cd pmustat && $2"
