/* SPDX-License-Identifier: MIT */
/*
 * From Linux 6.2, the kernel function bpf_rdonly_cast() lets a program read kernel memory with a
 * plain load. libbpf would index every type of the kernel to find it, so a program calls this
 * made-up helper instead, and the loader rewrites those calls.
 */
#ifndef LIB_SOURCES_BPF_CAST_H
#define LIB_SOURCES_BPF_CAST_H

#define PMS_BPF_CAST 0x70736d63

#endif
