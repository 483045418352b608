/* SPDX-License-Identifier: MIT */
/* A model of the nest microcode, which watches the same memory that the driver writes. */
#ifndef TESTS_IMC_MODEL_H
#define TESTS_IMC_MODEL_H

#include <pmustat/drivers/imc.h>

#define CHIPS 3
#define AREA_SIZE 0x40000
#define NEVER UINT64_MAX

/* From the firmware's definition of the block, not from the headers under test. */
enum {
	BLOCK = 0x3fc00,
	STATUS = 0,
	COMMAND = 8,
	MODE = 32
};
enum {
	NOTHING,
	RESUME,
	PAUSE,
	RESTART
};

struct microcode {
	_Alignas(8) unsigned char area[AREA_SIZE];
	uint64_t latency_us[RESTART + 1]; /* from taking each command to acknowledging it */
	bool clears_command;
	bool drops_mode; /* the mode word does not take writes */

	uint64_t taken, due_us; /* the command that it is carrying out, if any */
};

struct model {
	struct microcode chip[CHIPS];
	struct pmustat_imc_port port; /* the driver's, with its writes checked and logged */
	uint64_t now_us;
	unsigned int writes;
	uint64_t failing_writes; /* bit N: write number N, from 0, fails */
	char log[1024];		 /* such as "0:c2 0:m1 " for a pause and a mode on chip 0 */

	void *areas[CHIPS];
	struct pmustat_imc_memory memory;
	struct pmustat_imc_port driver;
};

/* The one model, with every chip settled in production mode after @command, RESUME or PAUSE. */
struct model *model_reset(uint64_t command);

uint64_t model_get(const struct model *model, size_t chip, size_t word);
void model_put(struct model *model, size_t chip, size_t word, uint64_t value);

/* Let time pass. */
void model_run(struct model *model, uint32_t us);

#endif
