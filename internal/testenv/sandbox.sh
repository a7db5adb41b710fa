# Runs a program on an overlay of / that vanishes afterwards.
# Usage, under unshare: sandbox.sh EMPTY_DIR PROGRAM ARGS...
set -eu
scratch=$1 program=$2 root=$1/root
shift 2
(($$ == 1)) || { echo "sandbox.sh must be the first process of new namespaces" >&2; exit 1; }

mount -t tmpfs scratch "$scratch"
mkdir "$scratch"/{upper,work,root}
mount -t overlay root -o "lowerdir=/,upperdir=$scratch/upper,workdir=$scratch/work" "$root"
mount --rbind /dev "$root/dev"
mount -t tmpfs shm "$root/dev/shm"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sys "$root/sys"
# Of the kernel's settings, only the network's belong to the sandbox.
mount --bind "$root/proc/sys" "$root/proc/sys"
mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
mount -o remount,bind,ro "$root/proc/sys"
for empty in tmp run srv; do mount -t tmpfs "$empty" "$root/$empty"; done
mkdir -p "$root/run/lock" "$root$PWD" "$root/opt/brine"
mount --bind -o ro "$PWD" "$root$PWD"
touch "$root/opt/brine/test"
mount --bind -o ro "$program" "$root/opt/brine/test"

hostname box
ip link set lo up
rm -rf "$root"/etc/{salt,brine,hosts,resolv.conf}
printf '127.0.0.1 localhost\n127.0.1.1 box\n' >"$root/etc/hosts"
: >"$root/etc/resolv.conf"
umask 022

# This shell stays as the first process, so that orphans are reaped.
env -i HOME=/root USER=root LANG=C.UTF-8 TZ=UTC CI="${CI:-}" BRINE_TEST_SANDBOX=1 PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  setpriv --bounding-set -sys_module,-sys_time,-sys_boot,-sys_rawio chroot "$root" env -C "$PWD" /opt/brine/test "$@" &
wait $!
