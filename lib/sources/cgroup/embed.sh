#!/bin/sh
# Print the BPF object file $1 as C.
set -eu
echo '#include "sources/cgroup/program.h"'
echo '_Alignas(8) const unsigned char pms_bpf_object[] = {'
od -An -v -tu1 "$1" | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const size_t pms_bpf_object_size = sizeof(pms_bpf_object);'
