#!/bin/sh
# usage: embed.sh NAME OUTPUT BPFTOOL CLANG ARGUMENT...
# Compile a BPF program, and write it to OUTPUT as C that defines pms_NAME_image.
set -eu
name=${1%.bpf} output=$2 bpftool=$3
shift 3
"$@" -MT "$output" -c -o "$output.debug.o"
# Linking keeps the type information that loading needs and drops the rest of the debug data.
"$bpftool" gen object "$output.o" "$output.debug.o"
{
	echo '#include "sources/bpf/loader.h"'
	echo '_Alignas(8) static const unsigned char bytes[] = {'
	od -An -v -tu1 "$output.o" | sed 's/[0-9][0-9]*/&,/g'
	echo '};'
	echo "const struct pms_bpf_image pms_${name}_image = { bytes, sizeof(bytes) };"
} >"$output"
