// SPDX-License-Identifier: MIT
/* Memory bandwidth, from whichever memory controller the machine has. */
#include "metrics/builtin.h"

/* clang-format off */
/* Intel's controllers give their counts a scale that makes them MiB. */
#define MIB(event) IN_UNIT(event) " * 1048576"
#define IF_MIB(event) IF_LISTED(event, MIB(event))
#define IF_TIMES(event, bytes) IF_LISTED(event, event " * " bytes)

/* Xeon 6 has two sub-channels. Kernels that do not name both have cas_count_* for the first only. */
#define INTEL_BYTES(way, umask) \
	IF_LISTED("uncore_imc@cas_count_" way "_sch1@", \
		  MIB("uncore_imc@cas_count_" way "_sch0@") " + " \
		  MIB("uncore_imc@cas_count_" way "_sch1@")) \
	"64 * (uncore_imc@event=0x5,umask=" umask "@ + uncore_imc@event=0x6,umask=" umask "@) " \
		"if xeon6 & has_event(uncore_imc@cas_count_" way "@) else " \
	IF_MIB("uncore_imc@cas_count_" way "@") \
	IF_MIB("uncore_imc_free_running@data_" way "@") \
	IF_MIB("uncore_imc@data_" way "s@")

#define ZEN_CHANNEL(event) "amd_df@event=" #event ",umask=0x38@"

const struct pms_definition pms_memory_metrics[] = {
	METRIC("memory_bandwidth", "memory", "1e-6MB/s",
	       "Bytes per second to and from memory, for the whole machine",
	       "undivided_bytes / duration_time if undivided else "
	       "memory_read_bandwidth + memory_write_bandwidth"),
	METRIC("memory_read_bandwidth", "memory", "1e-6MB/s",
	       "Bytes per second read from memory, for the whole machine",
	       "bytes_read / duration_time"),
	METRIC("memory_write_bandwidth", "memory", "1e-6MB/s",
	       "Bytes per second written to memory, for the whole machine",
	       "bytes_written / duration_time"),
	LACK("no_memory", "sysfs lists no memory controller that pmustat knows, such as uncore_imc or "
			  "amd_umc; a virtual machine has none, and elsewhere its module may not be "
			  "loaded"),
	LACK("no_direction", "this machine's counters do not tell reads from writes; see "
			     "memory_bandwidth"),
	ASSUMED("line_bytes", 64, "it takes each request to memory to move 64 bytes"),

	PART("xeon6", INTEL("A[DEF]|B6|DD")),
	PART("bytes_read",
	     INTEL_BYTES("read", "0xcf")
	     IF_TIMES("amd_umc@event=0xa,rdwrmask=1@", "64")
	     IF_TIMES("nvidia_scf_pmu@cmem_rd_data@", "32")
	     IF_TIMES("ali_drw@hif_rd@", "64")
	     IF_TIMES("hisi_sccl\\*_ddrc\\*@flux_rd@", "32")
	     IF_TIMES("ampere_mcu_pmu@rd_rda_sent@", "line_bytes")
	     IF_TIMES("mrvl_ddr_pmu@ddr_ddr_reads@", "line_bytes")
	     IF_TIMES("uncore_dmc@read_txns@", "line_bytes")
	     "no_direction if has_total else no_memory"),
	PART("bytes_written",
	     INTEL_BYTES("write", "0xf0")
	     IF_TIMES("amd_umc@event=0xa,rdwrmask=2@", "64")
	     IF_TIMES("nvidia_scf_pmu@cmem_wr_total_bytes@", "1")
	     IF_LISTED("ali_drw@hif_wr@", "(ali_drw@hif_wr@ + ali_drw@hif_rmw@) * 64")
	     IF_TIMES("hisi_sccl\\*_ddrc\\*@flux_wr@", "32")
	     IF_TIMES("ampere_mcu_pmu@wr_wra_sent@", "line_bytes")
	     IF_TIMES("mrvl_ddr_pmu@ddr_ddr_writes@", "line_bytes")
	     IF_TIMES("uncore_dmc@write_txns@", "line_bytes")
	     "no_direction if has_total else no_memory"),

	/* Counters of reads and writes together. A mesh's come last: controllers are more direct. */
	PART("zen_fabric", "has_event(" ZEN_CHANNEL(0x7) ") & "
			   "(strcmp_cpuid_str(AuthenticAMD-23-[0-9A-F]+) | "
			   "strcmp_cpuid_str(AuthenticAMD-25-[2-5]?[0-9A-F]))"),
	PART("has_total", "zen_fabric | has_event(arm_dmc620@clkdiv2_rdwr@) | "
			  "has_event(arm_cmn@hnf_mc_reqs@) | has_event(arm_cmn@hns_mc_reqs_local_all@)"),
	PART("undivided", "has_total & 1 - (has_event(ali_drw@hif_rd@) | "
			  "has_event(ampere_mcu_pmu@rd_rda_sent@) | "
			  "has_event(nvidia_scf_pmu@cmem_rd_data@))"),
	PART("undivided_bytes",
	     "(" ZEN_CHANNEL(0x7) " + " ZEN_CHANNEL(0x47) " + " ZEN_CHANNEL(0x87) " + "
	     ZEN_CHANNEL(0xc7) " + " ZEN_CHANNEL(0x107) " + " ZEN_CHANNEL(0x147) " + "
	     ZEN_CHANNEL(0x187) " + " ZEN_CHANNEL(0x1c7) ") * line_bytes if zen_fabric else "
	     IF_TIMES("arm_dmc620@clkdiv2_rdwr@", "line_bytes")
	     IF_TIMES("arm_cmn@hnf_mc_reqs@", "line_bytes")
	     "(arm_cmn@hns_mc_reqs_local_all@ + arm_cmn@hns_mc_reqs_remote_all@) * line_bytes"),
	{ .text.name = NULL },
};
/* clang-format on */
