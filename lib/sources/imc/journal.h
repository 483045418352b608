/* SPDX-License-Identifier: MIT */
/* What must be known to undo changes, and its form as text. */
#ifndef LIB_SOURCES_IMC_JOURNAL_H
#define LIB_SOURCES_IMC_JOURNAL_H

#include "sources/imc/debugfs.h"

enum pms_imc_note {
	/* Together: a change or lease is under way, or was until its process died. */
	PMS_IMC_UNDO_MODE,
	PMS_IMC_UNDO_RUN,
	PMS_IMC_HOLDER,

	PMS_IMC_LEASED_MODE,

	/* How things were before the first deliberate change to each. */
	PMS_IMC_FIRST_MODE,
	PMS_IMC_FIRST_RUN,

	/* A deliberate pause stands. The command word cannot tell: an idle engine is paused too. */
	PMS_IMC_HAND_PAUSED,

	PMS_IMC_NOTE_COUNT,
};

/* All zero is empty. Chips go by index. */
struct pms_imc_journal {
	uint64_t chips[PMS_IMC_NOTE_COUNT]; /* the set that has each note */
	uint64_t value[PMS_IMC_NOTE_COUNT][PMS_IMC_CHIP_LIMIT];
};

/* Room for the longest journal. */
#define PMS_IMC_JOURNAL_SIZE (64 + 48 * PMS_IMC_NOTE_COUNT * PMS_IMC_CHIP_LIMIT)

static inline bool pms_imc_noted(const struct pms_imc_journal *journal, enum pms_imc_note note,
				 size_t chip)
{
	return journal->chips[note] & PMS_IMC_BIT(chip);
}

static inline bool pms_imc_noted_as(const struct pms_imc_journal *journal, enum pms_imc_note note,
				    size_t chip, uint64_t value)
{
	return pms_imc_noted(journal, note, chip) && journal->value[note][chip] == value;
}

static inline void pms_imc_journal_set(struct pms_imc_journal *journal, enum pms_imc_note note,
				       size_t chip, uint64_t value)
{
	journal->chips[note] |= PMS_IMC_BIT(chip);
	journal->value[note][chip] = value;
}

static inline void pms_imc_journal_clear(struct pms_imc_journal *journal, enum pms_imc_note note,
					 size_t chip)
{
	journal->chips[note] &= ~PMS_IMC_BIT(chip);
}

/* The set of chips with a deliberate change. */
static inline uint64_t pms_imc_restorable(const struct pms_imc_journal *journal)
{
	return journal->chips[PMS_IMC_FIRST_MODE] | journal->chips[PMS_IMC_FIRST_RUN] |
	       journal->chips[PMS_IMC_HAND_PAUSED];
}

/* Cuts up @text. Returns 0, or the number of the first line that is wrong or missing. */
int pms_imc_journal_parse(char *text, const struct pms_imc_chips *chips,
			  struct pms_imc_journal *journal);

/* Into PMS_IMC_JOURNAL_SIZE bytes. Returns false if there is nothing to keep. */
bool pms_imc_journal_format(const struct pms_imc_journal *journal,
			    const struct pms_imc_chips *chips, char *text);

#endif
