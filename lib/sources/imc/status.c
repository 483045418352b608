// SPDX-License-Identifier: MIT
/* Describing the chips, for `imc status` and `info`. */
#include <stdio.h>
#include <string.h>

#include "sources/imc/control.h"
#include "sources/imc/imc.h"

#define SUMMARY_SIZE 256
#define NOT_STARTED "not started"

static const char *engine_words(const struct pmustat_imc_chip *chip,
				const struct pmustat_imc_state *state)
{
	bool running = state->run == PMUSTAT_IMC_RUNNING;

	if (state->run == PMUSTAT_IMC_UNKNOWN)
		return "no command pending";
	if (chip->confirmed)
		return running ? "running, confirmed" : "paused, confirmed";
	return running ? "running (resume requested)" : "paused (pause requested)";
}

static void summarise(const struct pmustat_imc_chip *chip, const struct pmustat_imc_state *state,
		      char *text)
{
	text += sprintf(text, "%s", engine_words(chip, state));
	if (chip->microcode && !chip->confirmed)
		text += sprintf(text, "; the microcode is %s", chip->microcode);
	if (chip->recovered)
		text += sprintf(text, "; undid what a killed run left");
	if (chip->holder)
		sprintf(text, "; held by process %d", chip->holder);
	else if (chip->abandoned)
		sprintf(text, "; left by a killed run");
	else if (chip->restorable)
		sprintf(text, "; set by hand until `pmustat imc restore`");
}

static int visit_chip(const pmustat_imc *imc, size_t index, const struct pmustat_imc_state *state,
		      bool locked, pmustat_imc_visitor *visit, void *context)
{
	static const char *const states[] = { "unknown", "running", "paused" };
	const struct pms_imc_journal *journal = &imc->journal;
	struct pms_imc_label label = pms_imc_label(state->mode);
	bool held = pms_imc_noted(journal, PMS_IMC_HOLDER, index);
	char summary[SUMMARY_SIZE];
	struct pmustat_imc_chip chip = {
		.id = imc->debugfs.chips.id[index],
		.mode = state->mode,
		.command = state->command,
		.mode_name = label.text,
		.state = states[state->run],
		.confirmed = state->status && state->status == state->run,
		.restorable = pms_imc_restorable(journal) & PMS_IMC_BIT(index),
		.recovered = imc->recovered & PMS_IMC_BIT(index),
		.abandoned = held && !locked,
		.holder = held && locked ? (int)journal->value[PMS_IMC_HOLDER][index] : 0,
		.summary = summary,
	};

	if (state->has_status)
		chip.microcode = state->status ? states[state->status] : NOT_STARTED;
	summarise(&chip, state, summary);
	return visit(context, &chip);
}

/* By the journal as it was last loaded. Changes nothing. */
static int describe(pmustat_imc *imc, pmustat_imc_visitor *visit, void *context,
		    pmustat_error *error)
{
	bool locked = pms_imc_is_locked(imc->debugfs.host);
	int ret = 0;

	for (size_t i = 0; !ret && i < imc->debugfs.chips.count; i++) {
		struct pmustat_imc_state state;

		if (!(imc->chosen & PMS_IMC_BIT(i)))
			continue;
		ret = pms_imc_state(&imc->debugfs, i, &state, error);
		if (!ret)
			ret = visit_chip(imc, i, &state, locked, visit, context);
	}
	return ret;
}

/* The state is most wanted when something is wrong, so it is shown even if recovery fails. */
int pmustat_imc_status(pmustat_imc *imc, pmustat_imc_visitor *visit, void *context,
		       pmustat_error *error)
{
	int recovery = pms_imc_recover(imc, error);
	int ret = describe(imc, visit, context, error);

	return ret ? ret : recovery;
}

static int check_chip(void *context, const struct pmustat_imc_chip *chip)
{
	const char *remedy = NULL;
	char name[32];

	if (chip->holder && chip->mode != PMUSTAT_IMC_PRODUCTION)
		remedy = "wait for that process to end";
	else if (chip->abandoned)
		remedy = "run `pmustat imc restore`";
	else if (chip->mode != PMUSTAT_IMC_PRODUCTION)
		remedy = "production events may not count; run `pmustat imc set production`";
	else if (chip->microcode && !strcmp(chip->microcode, NOT_STARTED))
		remedy = PMS_IMC_FIRMWARE_REMEDY;
	snprintf(name, sizeof(name), "imc chip %u", chip->id);
	pms_check(context, name, !remedy, remedy, "mode %s; %s", chip->mode_name, chip->summary);
	return 0;
}

void pms_imc_checks(struct pms_checker *checker)
{
	pmustat_imc *imc = NULL;
	pmustat_error error;
	int ret = pmustat_imc_open(checker->host, NULL, &imc, &error);

	if (!ret) {
		if (pms_imc_load(&imc->debugfs, &imc->journal, &error) < 0)
			pms_check_error(checker, "imc journal", &error);
		ret = describe(imc, check_chip, checker, &error);
	}
	/* Having no nest PMUs is no fault. */
	if (ret < 0 && ret != -ENODEV)
		pms_check_error(checker, "imc", &error);
	pmustat_imc_close(imc);
}
