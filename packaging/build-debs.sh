#!/bin/sh
# build-debs.sh FOLDER: fill FOLDER with Debian packages. They are built from a copy of the tree,
# because dpkg wants debian/ at the top and writes all over it.
set -eu
top=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
cd "$1"
rm -rf source ./*.deb ./*.buildinfo ./*.changes
mkdir source
tar -c -C "$top" --anchored --exclude=./.git --exclude=./build --no-wildcards-match-slash \
	--exclude='./build-*' . | tar -x -C source
cp -R "$top/packaging/debian" source
cp "$top/LICENSE" source/debian/copyright
(cd source && dpkg-buildpackage --build=binary --no-sign)
rm -r source
