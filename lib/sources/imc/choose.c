// SPDX-License-Identifier: MIT
/* Modes and chips, as the user names them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sources/imc/control.h"

struct pms_imc_label pms_imc_label(uint64_t mode)
{
	const char *name = pmustat_imc_mode_name(mode);
	struct pms_imc_label label;

	if (name)
		snprintf(label.text, sizeof(label.text), "%s", name);
	else
		snprintf(label.text, sizeof(label.text), "%" PRIu64, mode);
	return label;
}

static int unknown_mode(const char *text, pmustat_error *error)
{
	char list[PMUSTAT_IMC_MODE_COUNT * 32], *end = list;
	int ret = pms_fail(error, -EINVAL, "unknown IMC mode '%s'", text);

	for (unsigned int mode = 0; mode < PMUSTAT_IMC_MODE_COUNT; mode++)
		end += sprintf(end, "%s%s (%u)", mode ? ", " : "", pms_imc_label(mode).text, mode);
	pms_remedy(error, "the modes are %s", list);
	return ret;
}

int pmustat_imc_mode_parse(const char *text, unsigned int *mode, pmustat_error *error)
{
	char *copy = strdup(text ? text : "");
	uint64_t number = 0;
	const char *word;

	if (!copy)
		return pms_no_memory(error);
	word = pms_trim(copy);
	if (pms_parse_u64(word, &number) < 0)
		while (number < PMUSTAT_IMC_MODE_COUNT &&
		       strcasecmp(word, pmustat_imc_mode_name(number)) != 0)
			number++;
	free(copy);
	if (number >= PMUSTAT_IMC_MODE_COUNT)
		return unknown_mode(text ? text : "", error);
	*mode = number;
	return 0;
}

static int unknown_chip(const struct pms_imc_chips *chips, const char *text, pmustat_error *error)
{
	char list[PMS_IMC_CHIP_LIMIT * 16] = "", *end = list;
	int ret = pms_fail(error, -EINVAL, "unknown chip '%s'", text);

	for (size_t i = 0; i < chips->count; i++)
		end += sprintf(end, "%s%u", i ? ", " : "", chips->id[i]);
	pms_remedy(error, "the chips are %s", list);
	return ret;
}

static int choose_chips(pmustat_imc *imc, const char *text, pmustat_error *error)
{
	const struct pms_imc_chips *chips = &imc->debugfs.chips;
	char *copy, *rest;
	int ret = 0;

	if (!text) {
		imc->chosen = UINT64_MAX >> (PMS_IMC_CHIP_LIMIT - chips->count);
		return 0;
	}
	copy = rest = strdup(text);
	if (!copy)
		return pms_no_memory(error);
	while (rest && !ret) {
		const char *word = pms_trim(strsep(&rest, ","));
		uint64_t id;
		int index = pms_parse_u64(word, &id) < 0 ? -1 : pms_imc_chip_index(chips, id);

		if (index < 0)
			ret = unknown_chip(chips, word, error);
		else
			imc->chosen |= PMS_IMC_BIT(index);
	}
	free(copy);
	return ret;
}

int pmustat_imc_open(pmustat_host *host, const char *chips, pmustat_imc **result,
		     pmustat_error *error)
{
	pmustat_imc *imc = calloc(1, sizeof(*imc));
	struct pmustat_imc_state state;
	int ret;

	if (!imc)
		return pms_no_memory(error);
	imc->lock_fd = -1;
	ret = pms_imc_debugfs_open(host, &imc->debugfs, error);
	if (!ret)
		ret = choose_chips(imc, chips, error);
	/* Lockdown lets the files be listed, and shows only when one is opened. */
	if (!ret)
		ret = pms_imc_state(&imc->debugfs, __builtin_ctzll(imc->chosen), &state, error);
	if (ret < 0) {
		free(imc);
		return ret;
	}
	*result = imc;
	return 0;
}

void pmustat_imc_close(pmustat_imc *imc)
{
	if (!imc)
		return;
	pms_imc_unlock(imc->lock_fd);
	free(imc);
}
