/* SPDX-License-Identifier: MIT */
/* Changing the run mode of POWER's nest counters: on several chips, all or nothing. */
#ifndef PMUSTAT_CORE_IMC_H
#define PMUSTAT_CORE_IMC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The words of a chip's control block, by byte offset. */
enum pmustat_imc_word {
	PMUSTAT_IMC_WORD_STATUS = 0,
	PMUSTAT_IMC_WORD_COMMAND = 8,
	PMUSTAT_IMC_WORD_MODE = 32,
};

/* Where the block lies in the chip's nest area, unless the device tree has a cb_offset. */
#define PMUSTAT_IMC_BLOCK_OFFSET 0x3fc00

/* Twice the slowest collection period. */
#define PMUSTAT_IMC_TIMEOUT_US 2000000

enum pmustat_imc_mode {
	PMUSTAT_IMC_PRODUCTION,
	PMUSTAT_IMC_POWERBUS,
	PMUSTAT_IMC_MEMORY,
	PMUSTAT_IMC_PCIE,
	PMUSTAT_IMC_CAPP,
	PMUSTAT_IMC_NPU1,
	PMUSTAT_IMC_NPU2,
	PMUSTAT_IMC_MODE_COUNT,
};

/* Each value is the command that asks for that state, and the status that acknowledges it. */
enum pmustat_imc_run {
	PMUSTAT_IMC_UNKNOWN, /* as a command, nothing; as a status, the microcode has not started */
	PMUSTAT_IMC_RUNNING,
	PMUSTAT_IMC_PAUSED,
};

enum pmustat_imc_result {
	PMUSTAT_IMC_OK,
	PMUSTAT_IMC_INVALID,	 /* an argument makes no sense */
	PMUSTAT_IMC_IO_ERROR,	 /* the port could not read or write */
	PMUSTAT_IMC_NOT_STARTED, /* the microcode never came up */
	PMUSTAT_IMC_TIMED_OUT,	 /* the microcode did not acknowledge a command */
	PMUSTAT_IMC_REJECTED,	 /* the mode did not read back as written */
};

/* A way to the control blocks. Chips are numbered from 0, and values are in the CPU's order. */
struct pmustat_imc_port {
	void *context;
	/* Both return false on failure. A status that cannot be read is just not waited for. */
	bool (*read)(void *context, size_t chip, enum pmustat_imc_word word, uint64_t *value);
	bool (*write)(void *context, size_t chip, enum pmustat_imc_word word, uint64_t value);
	void (*delay)(void *context, uint32_t us);
	uint32_t timeout_us; /* for each acknowledgement; 0 means PMUSTAT_IMC_TIMEOUT_US */
};

struct pmustat_imc_state {
	uint64_t mode;
	enum pmustat_imc_run run; /* the standing command or, if there is none, the status */
	uint64_t command;
	bool has_status;
	enum pmustat_imc_run status;
};

/* One chip's share of a change. The caller fills in the first five fields. */
struct pmustat_imc_change {
	size_t chip;
	bool set_mode, set_run; /* what is not set ends as it began */
	uint64_t mode;
	enum pmustat_imc_run run;

	struct pmustat_imc_state before;
	enum pmustat_imc_result result;
	enum pmustat_imc_result undo_result;
};

/* "production", "powerbus", "memory", "pcie", "capp", "npu1" or "npu2"; NULL for other numbers. */
const char *pmustat_imc_mode_name(uint64_t mode);

enum pmustat_imc_result pmustat_imc_read(const struct pmustat_imc_port *port, size_t chip,
					 struct pmustat_imc_state *state);

/*
 * A change is pmustat_imc_note(), then pmustat_imc_apply(). Between the two, save what was noted
 * if it has to survive a crash. Each call returns the first failure, which is also in that chip's
 * result or undo_result. The caller keeps other writers away.
 */

/* Fill in before, writing nothing. Fails if any chip's microcode has not started. */
enum pmustat_imc_result pmustat_imc_note(const struct pmustat_imc_port *port,
					 struct pmustat_imc_change *changes, size_t count);

/*
 * On each chip: pause, write the mode, read it back, and resume if it is to run. After a failure,
 * undo every chip that was reached; an undo_result says if even that failed.
 */
enum pmustat_imc_result pmustat_imc_apply(const struct pmustat_imc_port *port,
					  struct pmustat_imc_change *changes, size_t count);

/*
 * Go back to before's mode and run by the same route, from any state, last chip first. A chip that
 * fails does not stop the others.
 */
enum pmustat_imc_result pmustat_imc_undo(const struct pmustat_imc_port *port,
					 struct pmustat_imc_change *changes, size_t count);

#ifdef __cplusplus
}
#endif

#endif
