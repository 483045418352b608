/* SPDX-License-Identifier: MIT */
/* What every BPF program of the library begins with. */
#ifndef LIB_SOURCES_BPF_KERNEL_BPF_H
#define LIB_SOURCES_BPF_KERNEL_BPF_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "sources/bpf/cast.h"

/* The number of entries, and a value size of 0, are set by struct pms_bpf_map. */
#define MAP(name, kind, key_bytes, value_bytes, flags) \
	struct {                                       \
		__uint(type, kind);                    \
		__uint(key_size, key_bytes);           \
		__uint(value_size, value_bytes);       \
		__uint(map_flags, flags);              \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

/*
 * The verifier follows every path through the code, and that is most of the time it takes to start
 * counting. It checks a global function by itself, once, so these keep the paths few.
 */
#define SEPARATE __noinline

/* Read a field of a kernel object, at an offset from pms_btf_offsets(). A failed read gives 0. */
#define PEEK(type, address)                                                        \
	({                                                                         \
		type value_;                                                       \
		bpf_probe_read_kernel(&value_, sizeof(value_), (void *)(address)); \
		value_;                                                            \
	})

/*
 * The same with no call, where the kernel allows: @word_type is from struct pms_bpf_spec. Both
 * forms are compiled and loaded, so this is for the reads at every switch.
 */
#define PEEK_FAST(type, address, word_type)                                               \
	({                                                                                \
		__u64 at_ = (address), id_ = (word_type);                                 \
		id_ ? *(volatile type *)((void *(*)(__u64, __u64))PMS_BPF_CAST)(at_, id_) \
		    : PEEK(type, at_);                                                    \
	})

/* Whether bpf_perf_event_read() returned -errno. */
#define FAILED(count) ((count) >= (__u64)-4095)

/* The calls that read counters and kernel memory need a licence that is compatible with the GPL. */
char pms_license[] SEC("license") = "Dual MIT/GPL";

#endif
