#!/bin/sh
# describe-abi.sh LIBRARY OUTPUT: what LIBRARY exports, with the types that pmustat.h gives it.
#
# The library's own debug data shows the inside of the opaque objects, which is free to change, and
# abidw can hide that only by dropping the parameters that point to them. So this describes a
# stand-in that sees just the header, and has a pointer for each exported function.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

nm -D --defined-only "$1" | awk '
	BEGIN { print "#include <pmustat/markers.h>\n#include <pmustat/pmustat.h>" }
	$2 != "A" { split($3, name, /@+/); printf "__typeof__(%s) *%s_%s;\n", name[1], name[2], name[1] }
' >"$scratch/abi.c"
soname=$(objdump -p "$1" | awk '$1 == "SONAME" { print $2 }')
gcc -g -shared -nostdlib -fdebug-prefix-map="$scratch"=. -I"$(dirname "$0")/../../include" \
	-Wl,-soname,"$soname" "$scratch/abi.c" -o "$scratch/abi.so"
abidw --no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs \
	--type-id-style hash --out-file "$2" "$scratch/abi.so"
