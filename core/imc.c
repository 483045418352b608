// SPDX-License-Identifier: MIT
/* The order in which the words of an IMC control block may be written. */
#include <pmustat/core/imc.h>

/* Runs, but first clears the counters under every other reader; so it is never written back. */
#define COMMAND_RESTART 3

/* About the shortest collection period. */
#define POLL_US 128

const char *pmustat_imc_mode_name(uint64_t mode)
{
	static const char names[PMUSTAT_IMC_MODE_COUNT][11] = {
		"production", "powerbus", "memory", "pcie", "capp", "npu1", "npu2",
	};

	return mode < PMUSTAT_IMC_MODE_COUNT ? names[mode] : NULL;
}

enum pmustat_imc_result pmustat_imc_read(const struct pmustat_imc_port *port, size_t chip,
					 struct pmustat_imc_state *state)
{
	uint64_t status = 0;

	if (!port->read(port->context, chip, PMUSTAT_IMC_WORD_COMMAND, &state->command) ||
	    !port->read(port->context, chip, PMUSTAT_IMC_WORD_MODE, &state->mode))
		return PMUSTAT_IMC_IO_ERROR;
	state->has_status = port->read(port->context, chip, PMUSTAT_IMC_WORD_STATUS, &status);
	state->status = state->has_status && status <= PMUSTAT_IMC_PAUSED
				? (enum pmustat_imc_run)status
				: PMUSTAT_IMC_UNKNOWN;
	/* A command that is not yet acknowledged is where the engine is going. */
	if (state->command == PMUSTAT_IMC_RUNNING || state->command == COMMAND_RESTART)
		state->run = PMUSTAT_IMC_RUNNING;
	else if (state->command == PMUSTAT_IMC_PAUSED)
		state->run = PMUSTAT_IMC_PAUSED;
	else
		state->run = state->status;
	return PMUSTAT_IMC_OK;
}

static enum pmustat_imc_result await(const struct pmustat_imc_port *port, size_t chip,
				     enum pmustat_imc_run run)
{
	uint32_t timeout_us = port->timeout_us ? port->timeout_us : PMUSTAT_IMC_TIMEOUT_US;
	uint64_t status;

	if (run == PMUSTAT_IMC_UNKNOWN)
		return PMUSTAT_IMC_OK;
	for (uint64_t waited_us = 0;; waited_us += POLL_US) {
		if (!port->read(port->context, chip, PMUSTAT_IMC_WORD_STATUS, &status) ||
		    status == run)
			return PMUSTAT_IMC_OK;
		if (waited_us >= timeout_us)
			return PMUSTAT_IMC_TIMED_OUT;
		port->delay(port->context, POLL_US);
	}
}

static enum pmustat_imc_result command(const struct pmustat_imc_port *port, size_t chip,
				       enum pmustat_imc_run run)
{
	if (!port->write(port->context, chip, PMUSTAT_IMC_WORD_COMMAND, run))
		return PMUSTAT_IMC_IO_ERROR;
	return await(port, chip, run);
}

/* The mode may be written only while the engine is paused, and this leaves it so. */
static enum pmustat_imc_result switch_mode(const struct pmustat_imc_port *port, size_t chip,
					   uint64_t mode)
{
	enum pmustat_imc_result result = command(port, chip, PMUSTAT_IMC_PAUSED);
	uint64_t found;

	if (result)
		return result;
	if (!port->write(port->context, chip, PMUSTAT_IMC_WORD_MODE, mode) ||
	    !port->read(port->context, chip, PMUSTAT_IMC_WORD_MODE, &found))
		return PMUSTAT_IMC_IO_ERROR;
	return found == mode ? PMUSTAT_IMC_OK : PMUSTAT_IMC_REJECTED;
}

/* Starts from what is there now, so that it can finish a change that was cut short anywhere. */
static enum pmustat_imc_result move(const struct pmustat_imc_port *port, size_t chip, uint64_t mode,
				    enum pmustat_imc_run run)
{
	struct pmustat_imc_state now;
	enum pmustat_imc_result result = pmustat_imc_read(port, chip, &now);

	if (result)
		return result;
	if (now.mode != mode) {
		/* With a resume on its way, the old status would pass for an answer to the pause.
		 */
		if (now.run == PMUSTAT_IMC_RUNNING)
			await(port, chip, PMUSTAT_IMC_RUNNING);
		result = switch_mode(port, chip, mode);
		if (result)
			return result;
		now.command = PMUSTAT_IMC_PAUSED;
	}
	return now.command == run ? await(port, chip, run) : command(port, chip, run);
}

enum pmustat_imc_result pmustat_imc_note(const struct pmustat_imc_port *port,
					 struct pmustat_imc_change *changes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		changes[i].result = changes[i].undo_result = PMUSTAT_IMC_OK;
	for (size_t i = 0; i < count; i++) {
		struct pmustat_imc_change *change = &changes[i];

		if (change->set_run && change->run > PMUSTAT_IMC_PAUSED)
			change->result = PMUSTAT_IMC_INVALID;
		else
			change->result = pmustat_imc_read(port, change->chip, &change->before);
		if (!change->result && change->before.has_status &&
		    change->before.status == PMUSTAT_IMC_UNKNOWN)
			change->result = PMUSTAT_IMC_NOT_STARTED;
		if (change->result)
			return change->result;
	}
	return PMUSTAT_IMC_OK;
}

enum pmustat_imc_result pmustat_imc_apply(const struct pmustat_imc_port *port,
					  struct pmustat_imc_change *changes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct pmustat_imc_change *change = &changes[i];

		change->result = move(port, change->chip,
				      change->set_mode ? change->mode : change->before.mode,
				      change->set_run ? change->run : change->before.run);
		if (change->result) {
			pmustat_imc_undo(port, changes, i + 1);
			return change->result;
		}
	}
	return PMUSTAT_IMC_OK;
}

enum pmustat_imc_result pmustat_imc_undo(const struct pmustat_imc_port *port,
					 struct pmustat_imc_change *changes, size_t count)
{
	enum pmustat_imc_result first = PMUSTAT_IMC_OK;

	while (count--) {
		struct pmustat_imc_change *change = &changes[count];

		change->undo_result =
			move(port, change->chip, change->before.mode, change->before.run);
		if (!first)
			first = change->undo_result;
	}
	return first;
}
