// SPDX-License-Identifier: MIT
/* The journal as text: a header, a line "NOTE CHIP VALUE" for each note, and a last line. */
#include "sources/imc/journal.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define HEADER "pmustat imc journal 1"
#define FOOTER "end"

static const struct {
	char name[12];
	uint64_t most;
} notes[PMS_IMC_NOTE_COUNT] = {
	[PMS_IMC_UNDO_MODE] = { "undo-mode", UINT64_MAX },
	[PMS_IMC_UNDO_RUN] = { "undo-run", PMUSTAT_IMC_PAUSED },
	[PMS_IMC_HOLDER] = { "holder", INT_MAX },
	[PMS_IMC_LEASED_MODE] = { "leased-mode", PMUSTAT_IMC_MODE_COUNT - 1 },
	[PMS_IMC_FIRST_MODE] = { "first-mode", UINT64_MAX },
	[PMS_IMC_FIRST_RUN] = { "first-run", PMUSTAT_IMC_PAUSED },
	[PMS_IMC_HAND_PAUSED] = { "hand-paused", true },
};

static bool parse_note(char *line, const struct pms_imc_chips *chips,
		       struct pms_imc_journal *journal)
{
	const char *name = strsep(&line, " "), *id_text = strsep(&line, " ");
	uint64_t id, value;
	int chip;

	if (!line || pms_parse_u64(id_text, &id) < 0 || pms_parse_u64(line, &value) < 0)
		return false;
	chip = pms_imc_chip_index(chips, id);
	for (int note = 0; chip >= 0 && note < PMS_IMC_NOTE_COUNT; note++) {
		if (strcmp(name, notes[note].name) != 0)
			continue;
		if (value > notes[note].most || pms_imc_noted(journal, note, chip))
			return false;
		pms_imc_journal_set(journal, note, chip, value);
		return true;
	}
	return false;
}

static bool is_whole(const struct pms_imc_journal *journal)
{
	uint64_t held = journal->chips[PMS_IMC_HOLDER];

	return journal->chips[PMS_IMC_UNDO_MODE] == held &&
	       journal->chips[PMS_IMC_UNDO_RUN] == held &&
	       !(journal->chips[PMS_IMC_LEASED_MODE] & ~held);
}

int pms_imc_journal_parse(char *text, const struct pms_imc_chips *chips,
			  struct pms_imc_journal *journal)
{
	int number = 1;

	memset(journal, 0, sizeof(*journal));
	if (strcmp(pms_trim(strsep(&text, "\n")), HEADER) != 0)
		return number;
	for (number++; text; number++) {
		char *line = pms_trim(strsep(&text, "\n"));

		if (!strcmp(line, FOOTER))
			return is_whole(journal) && (!text || !*pms_trim(text)) ? 0 : number;
		if (!parse_note(line, chips, journal))
			break;
	}
	return number;
}

bool pms_imc_journal_format(const struct pms_imc_journal *journal,
			    const struct pms_imc_chips *chips, char *text)
{
	char *start = stpcpy(text, HEADER "\n"), *end = start;

	for (size_t chip = 0; chip < chips->count; chip++)
		for (int note = 0; note < PMS_IMC_NOTE_COUNT; note++)
			if (pms_imc_noted(journal, note, chip))
				end += sprintf(end, "%s %u %" PRIu64 "\n", notes[note].name,
					       chips->id[chip], journal->value[note][chip]);
	memcpy(end, FOOTER "\n", sizeof(FOOTER "\n"));
	return end != start;
}
