# Runs one case inside fresh namespaces, on an overlay of / that vanishes afterwards.
# Usage, under unshare: sandbox.sh CASE_DIR BINARY
set -eu
work=$1 binary=$2
root=$work/scratch/root
(($$ == 1)) || { echo "sandbox.sh must be the first process of new namespaces" >&2; exit 1; }

mount -t tmpfs scratch "$work/scratch"
mkdir "$work"/scratch/{upper,work,root}
mount -t overlay root -o "lowerdir=/,upperdir=$work/scratch/upper,workdir=$work/scratch/work" "$root"
mount --rbind /dev "$root/dev"
mount -t tmpfs shm "$root/dev/shm"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sys "$root/sys"
for empty in tmp run srv; do mount -t tmpfs "$empty" "$root/$empty"; done
mkdir -p "$root/case" "$root/run/lock" "$root/opt/brine"
mount --bind "$work" "$root/case"
touch "$root/opt/brine/brine"
mount --bind -o ro "$binary" "$root/opt/brine/brine"

hostname box
ip link set lo up
rm -rf "$root"/etc/{salt,brine,hosts,resolv.conf}
printf '127.0.0.1 localhost\n127.0.1.1 box\n' >"$root/etc/hosts"
: >"$root/etc/resolv.conf"
umask 022
tar -C "$work/files" -c . | tar -C "$root" -x --no-overwrite-dir --keep-directory-symlink

exec env -i HOME=/root USER=root LANG=C.UTF-8 TZ=UTC PATH=/case/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  chroot "$root" bash /case/script.sh
