#!/bin/sh
# build-rpms.sh FOLDER: fill FOLDER with RPMs. Their command is the static file, because other
# distributions do not have Debian's versions of the libraries that top and serve link.
set -eu
top=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
cd "$1"
work=$PWD/rpm-work
rm -rf "$work" ./*.rpm
meson setup --prefix=/usr --libdir=lib64 -Ddebug=false -Dauto_features=enabled -Dtests=disabled \
	"$work/build" "$top"
meson install -C "$work/build" --strip --destdir "$work/files"

rm "$work"/files/usr/bin/pmustat-compare "$work"/files/usr/bin/pmustat-serve \
	"$work"/files/usr/bin/pmustat-top
PYTHONPATH=$top /usr/bin/python3 "$top/packaging/static/build.py" "$work/build" \
	"$(dpkg --print-architecture)" "$work/files/usr/bin"

rpmbuild -bb --define "_topdir $work" --define "source $top" \
	--define "staged $work/files" \
	--define "release_version $("$work/build/pmustat" --version | cut -d' ' -f2)" \
	"$top/packaging/rpm/pmustat.spec"
mv "$work"/RPMS/*/*.rpm .
rm -r "$work"
