#!/bin/bash
# Runs a command on a copy of this checkout in a minimal Debian system, which it makes if ROOT does not exist.
#   debian-root.sh SUITE ROOT COMMAND...     such as: sudo tools/debian-root.sh trixie /var/tmp/trixie make test
# It needs debootstrap and rsync. The copy is /aetrain there, and keeps its build folder from one call to the next.
set -euo pipefail

if [ $# -lt 3 ] || [ "$(id -u)" -ne 0 ]; then
    echo "usage, as root: $0 SUITE ROOT COMMAND..." >&2
    exit 2
fi
suite=$1
root=$(realpath -m "$2")
shift 2
mark=$root/.aetrain-root

if [ ! -e "$root" ]; then
    debootstrap --variant=minbase --include=make "$suite" "$root"
    touch "$mark"
elif [ ! -e "$mark" ]; then
    echo "$root exists, and is not a system that this script has made." >&2
    exit 2
fi

# Only a file whose content has changed gets a new time, so make rebuilds just that, whichever checkout was last.
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
git -c safe.directory='*' ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - |
    tar -x -C "$fresh"
rsync --recursive --links --perms --checksum --delete --exclude=/build --exclude=/runs --exclude='/data/*/' \
    "$fresh/" "$root/aetrain/"

settings=(HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin)
if [ -d "${MNIST_MIRROR:-}" ]; then
    cp -rLT "$MNIST_MIRROR" "$root/srv/mnist"
    MNIST_MIRROR=/srv/mnist
fi
if [ -f "${PIP_CERT:-}" ]; then
    cp "$PIP_CERT" "$root/etc/pip-cert.pem"
    PIP_CERT=/etc/pip-cert.pem
fi
for name in MNIST_MIRROR PIP_CERT PIP_INDEX_URL http_proxy https_proxy; do
    [ -z "${!name:-}" ] || settings+=("$name=${!name}")
done
cp -L /etc/hosts /etc/resolv.conf "$root/etc/"

# The mounts are in a namespace of their own, and go with the command.
# shellcheck disable=SC2016 # the inner shell expands these
unshare --mount sh -ec 'for folder in proc sys dev; do mount --rbind "/$folder" "$0/$folder"; done
    exec chroot "$0" env -i --chdir=/aetrain "$@"' "$root" "${settings[@]}" "$@"
