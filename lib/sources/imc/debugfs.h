/* SPDX-License-Identifier: MIT */
/* The chips' control blocks, as Linux shows them. */
#ifndef LIB_SOURCES_IMC_DEBUGFS_H
#define LIB_SOURCES_IMC_DEBUGFS_H

#include <pmustat/core/imc.h>

#include "host/pmu.h"

/* The largest machines have 16. A set of chips is a mask of their indexes. */
#define PMS_IMC_CHIP_LIMIT 64
#define PMS_IMC_BIT(index) (UINT64_C(1) << (index))

#define PMS_IMC_DEBUGFS "sys/kernel/debug"
#define PMS_IMC_FIRMWARE_REMEDY "look for IMC or OCC errors in /sys/firmware/opal/msglog"

struct pms_imc_chips {
	unsigned int id[PMS_IMC_CHIP_LIMIT]; /* ascending */
	size_t count;
};

/* The port points back at this, so it must not move. */
struct pms_imc_debugfs {
	pmustat_host *host;
	const char *folder;
	bool ids_are_nodes; /* the older folder numbers its files by NUMA node */
	struct pms_imc_chips chips;
	uint32_t block_offset; /* in the firmware's exports */
	struct pmustat_imc_port port;
	pmustat_error fault; /* the first failure of the port since its code was cleared */
};

/* Find the chips, or say why there are none. There is nothing to close. */
int pms_imc_debugfs_open(pmustat_host *host, struct pms_imc_debugfs *debugfs, pmustat_error *error);

/* The index of the chip with this id, or -1. */
int pms_imc_chip_index(const struct pms_imc_chips *chips, uint64_t id);

/* The id in a file name such as "imc_mode_8". */
bool pms_imc_file_id(const char *name, unsigned int *id);

int pms_imc_state(struct pms_imc_debugfs *debugfs, size_t index, struct pmustat_imc_state *state,
		  pmustat_error *error);

/* How often the microcode collects the chip's counters; the longest period if that is not known. */
#define PMS_IMC_LONGEST_PERIOD_NS UINT64_C(1000000000)
uint64_t pms_imc_period_ns(const struct pms_imc_debugfs *debugfs, size_t chip);

/* Say why the port gave @result, which is a failure, on the chip at @index. Returns -errno. */
int pms_imc_explain(const struct pms_imc_debugfs *debugfs, size_t index,
		    enum pmustat_imc_result result, pmustat_error *error);

#endif
