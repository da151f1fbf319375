#!/bin/sh
# Makes a Debian package of what `make install` has put in a folder.
#   deb.sh FOLDER VERSION OUTPUT_FOLDER
set -eu
umask 022

root=$(realpath "$1")
version=$2
architecture=$(dpkg --print-architecture)
package=$3/aetrain_${version}_$architecture.deb

strip --strip-unneeded "$root/usr/bin/aetrain" "$root"/usr/lib/*/libaetrain.so.*.*
strip --strip-debug "$root"/usr/lib/*/libaetrain.a
gzip -9n "$root/usr/share/man/man1/aetrain.1"
mv "$root/usr/share/doc/aetrain/LICENSE" "$root/usr/share/doc/aetrain/copyright"

# dpkg-shlibdeps only works beside a debian/control.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/debian"
touch "$scratch/debian/control"
libraries=$(cd "$scratch" && dpkg-shlibdeps --warnings=0 -O "$root/usr/bin/aetrain" "$root"/usr/lib/*/libaetrain.so.*.* 2>log) ||
    { cat "$scratch/log" >&2 && exit 1; }

mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: aetrain
Version: $version
Architecture: $architecture
Maintainer: The aetrain project
Section: science
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, pocl-opencl-icd | opencl-icd
Recommends: curl, ca-certificates
Description: trains stacked autoencoders on any OpenCL device
 The command, the C library and its header. Models give compact codes, anomaly
 scores, filled gaps and nearest neighbours, with no deep-learning framework.
CONTROL
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
echo "libaetrain ${version%%.*} aetrain (>= $version)" >"$root/DEBIAN/shlibs"
(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$package"
