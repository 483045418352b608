// SPDX-License-Identifier: MIT
/*
 * Changes under the journal. Each one first saves how to undo it, and clears that note only when it
 * is over. So undo notes that are found while the lock is free come from a process that died.
 */
#include "sources/imc/control.h"

#include <stdlib.h>
#include <unistd.h>

struct batch {
	struct pmustat_imc_change change[PMS_IMC_CHIP_LIMIT];
	size_t count;
};

/* It keeps its own notes, and so can be returned even if the journal has been removed. */
struct pmustat_imc_lease {
	pmustat_imc *imc;
	struct batch batch;
};

static void clear_undo(pmustat_imc *imc, size_t chip)
{
	pms_imc_journal_clear(&imc->journal, PMS_IMC_UNDO_MODE, chip);
	pms_imc_journal_clear(&imc->journal, PMS_IMC_UNDO_RUN, chip);
	pms_imc_journal_clear(&imc->journal, PMS_IMC_HOLDER, chip);
	pms_imc_journal_clear(&imc->journal, PMS_IMC_LEASED_MODE, chip);
}

/* After an undo. Returns a change that could not be undone, which stays in the journal; or NULL. */
static const struct pmustat_imc_change *clear_undone(pmustat_imc *imc, const struct batch *batch)
{
	const struct pmustat_imc_change *stuck = NULL;

	for (size_t i = 0; i < batch->count; i++) {
		if (batch->change[i].undo_result)
			stuck = &batch->change[i];
		else
			clear_undo(imc, batch->change[i].chip);
	}
	return stuck;
}

static void warn_of(const pmustat_imc *imc, const struct pmustat_imc_change *stuck,
		    pmustat_error *error)
{
	pms_remedy(error, "chip %u could not be put back; run `pmustat imc restore` to try again",
		   imc->debugfs.chips.id[stuck->chip]);
}

/*
 * A lease starts no engine, so one that runs now was started by the kernel for somebody else's
 * events, and no later open would start it again. The note is saved in case this process dies.
 */
static void keep_running(pmustat_imc *imc, struct pmustat_imc_change *change)
{
	struct pmustat_imc_state now;

	if (change->before.run == PMUSTAT_IMC_RUNNING ||
	    pms_imc_state(&imc->debugfs, change->chip, &now, NULL) < 0 ||
	    now.command != PMUSTAT_IMC_RUNNING)
		return;
	change->before.run = PMUSTAT_IMC_RUNNING;
	pms_imc_journal_set(&imc->journal, PMS_IMC_UNDO_RUN, change->chip, PMUSTAT_IMC_RUNNING);
	pms_imc_save(&imc->debugfs, &imc->journal, NULL);
}

static int undo(pmustat_imc *imc, struct batch *batch, pmustat_error *error)
{
	const struct pmustat_imc_change *stuck;
	int ret;

	for (size_t i = 0; i < batch->count; i++)
		if (pms_imc_noted(&imc->journal, PMS_IMC_LEASED_MODE, batch->change[i].chip))
			keep_running(imc, &batch->change[i]);
	imc->debugfs.fault.code = 0;
	pmustat_imc_undo(&imc->debugfs.port, batch->change, batch->count);
	stuck = clear_undone(imc, batch);
	ret = pms_imc_save(&imc->debugfs, &imc->journal, error);
	if (stuck) {
		ret = pms_imc_explain(&imc->debugfs, stuck->chip, stuck->undo_result, error);
		warn_of(imc, stuck, error);
	}
	return ret;
}

static int undo_leftovers(pmustat_imc *imc, pmustat_error *error)
{
	const struct pms_imc_journal *journal = &imc->journal;
	uint64_t left = journal->chips[PMS_IMC_HOLDER];
	struct batch batch = { .count = 0 };
	int ret;

	if (!left)
		return 0;
	for (size_t chip = 0; chip < imc->debugfs.chips.count; chip++)
		if (left & PMS_IMC_BIT(chip))
			batch.change[batch.count++] = (struct pmustat_imc_change){
				.chip = chip,
				.before.mode = journal->value[PMS_IMC_UNDO_MODE][chip],
				.before.run = journal->value[PMS_IMC_UNDO_RUN][chip],
			};
	ret = undo(imc, &batch, error);
	imc->recovered |= left & ~journal->chips[PMS_IMC_HOLDER];
	return ret;
}

static int busy(pmustat_imc *imc, pmustat_error *error)
{
	const struct pms_imc_journal *journal = &imc->journal;
	int ret, chip;

	pms_imc_load(&imc->debugfs, &imc->journal, NULL);
	if (journal->chips[PMS_IMC_HOLDER]) {
		chip = __builtin_ctzll(journal->chips[PMS_IMC_HOLDER]);
		ret = pms_fail(error, -EBUSY,
			       "the chips are busy: another run, process %d, holds them",
			       (int)journal->value[PMS_IMC_HOLDER][chip]);
	} else {
		ret = pms_fail(error, -EBUSY, "the chips are busy: another run holds them");
	}
	pms_remedy(error, "wait for it or end it; it puts the chips back as it ends");
	return ret;
}

static void end_change(pmustat_imc *imc)
{
	pms_imc_unlock(imc->lock_fd);
	imc->lock_fd = -1;
}

/* Follow with end_change(), whatever the result. */
static int begin_change(pmustat_imc *imc, pmustat_error *error)
{
	int ret = pms_imc_lock(imc->debugfs.host, error);

	if (ret < 0)
		return ret == -EBUSY ? busy(imc, error) : ret;
	imc->lock_fd = ret;
	ret = pms_imc_load(&imc->debugfs, &imc->journal, error);
	return ret < 0 ? ret : undo_leftovers(imc, error);
}

int pms_imc_recover(pmustat_imc *imc, pmustat_error *error)
{
	int ret = pms_imc_load(&imc->debugfs, &imc->journal, error);

	if (ret < 0 || !imc->journal.chips[PMS_IMC_HOLDER] || pms_imc_is_locked(imc->debugfs.host))
		return ret;
	ret = begin_change(imc, error);
	end_change(imc);
	return ret == -EBUSY ? 0 : ret;
}

static int explain_failure(const pmustat_imc *imc, const struct batch *batch, pmustat_error *error)
{
	const struct pmustat_imc_change *change = batch->change;

	while (!change->result)
		change++;
	return pms_imc_explain(&imc->debugfs, change->chip, change->result, error);
}

/* On success the undo notes are still in the journal. */
static int apply(pmustat_imc *imc, struct batch *batch, bool lease, pmustat_error *error)
{
	const struct pmustat_imc_change *stuck;
	int ret;

	imc->debugfs.fault.code = 0;
	if (pmustat_imc_note(&imc->debugfs.port, batch->change, batch->count))
		return explain_failure(imc, batch, error);
	for (size_t i = 0; i < batch->count; i++) {
		const struct pmustat_imc_change *change = &batch->change[i];

		pms_imc_journal_set(&imc->journal, PMS_IMC_UNDO_MODE, change->chip,
				    change->before.mode);
		pms_imc_journal_set(&imc->journal, PMS_IMC_UNDO_RUN, change->chip,
				    change->before.run);
		pms_imc_journal_set(&imc->journal, PMS_IMC_HOLDER, change->chip, getpid());
		if (lease)
			pms_imc_journal_set(&imc->journal, PMS_IMC_LEASED_MODE, change->chip,
					    change->mode);
	}
	ret = pms_imc_save(&imc->debugfs, &imc->journal, error);
	if (ret < 0 || !pmustat_imc_apply(&imc->debugfs.port, batch->change, batch->count))
		return ret;
	stuck = clear_undone(imc, batch);
	/* If this fails, the next run repeats the undo, which does no harm. */
	pms_imc_save(&imc->debugfs, &imc->journal, NULL);
	ret = explain_failure(imc, batch, error);
	if (stuck)
		warn_of(imc, stuck, error);
	return ret;
}

typedef void journal_writer(struct pms_imc_journal *journal,
			    const struct pmustat_imc_change *change);

/* Make a change that outlasts the process. One save swaps its undo notes for what @record notes. */
static int commit(pmustat_imc *imc, struct batch *batch, journal_writer *record,
		  pmustat_error *error)
{
	struct pms_imc_journal applied;
	int ret = apply(imc, batch, false, error);

	if (ret < 0)
		return ret;
	applied = imc->journal;
	for (size_t i = 0; i < batch->count; i++) {
		clear_undo(imc, batch->change[i].chip);
		record(&imc->journal, &batch->change[i]);
	}
	ret = pms_imc_save(&imc->debugfs, &imc->journal, error);
	if (ret < 0) {
		imc->journal = applied;
		undo(imc, batch, NULL);
	}
	return ret;
}

static void keep_first(struct pms_imc_journal *journal, enum pms_imc_note note, size_t chip,
		       uint64_t before, uint64_t after)
{
	if (!pms_imc_noted(journal, note, chip))
		pms_imc_journal_set(journal, note, chip, before);
	if (journal->value[note][chip] == after)
		pms_imc_journal_clear(journal, note, chip);
}

/*
 * Only what was asked for is noted. The kernel starts and stops the engine as events come and go,
 * and restoring a mode must not stop counts that began since it was set.
 */
static void record_change(struct pms_imc_journal *journal, const struct pmustat_imc_change *change)
{
	size_t chip = change->chip;

	if (change->set_mode)
		keep_first(journal, PMS_IMC_FIRST_MODE, chip, change->before.mode, change->mode);
	if (change->set_run) {
		keep_first(journal, PMS_IMC_FIRST_RUN, chip, change->before.run, change->run);
		if (change->run == PMUSTAT_IMC_PAUSED)
			pms_imc_journal_set(journal, PMS_IMC_HAND_PAUSED, chip, true);
		else
			pms_imc_journal_clear(journal, PMS_IMC_HAND_PAUSED, chip);
	}
}

static void record_restore(struct pms_imc_journal *journal, const struct pmustat_imc_change *change)
{
	for (int note = 0; note < PMS_IMC_NOTE_COUNT; note++)
		pms_imc_journal_clear(journal, note, change->chip);
}

static void for_chosen(const pmustat_imc *imc, struct pmustat_imc_change request,
		       struct batch *batch)
{
	batch->count = 0;
	for (request.chip = 0; request.chip < imc->debugfs.chips.count; request.chip++)
		if (imc->chosen & PMS_IMC_BIT(request.chip))
			batch->change[batch->count++] = request;
}

static int change_chosen(pmustat_imc *imc, struct pmustat_imc_change request, pmustat_error *error)
{
	struct batch batch;
	int ret = begin_change(imc, error);

	for_chosen(imc, request, &batch);
	if (!ret)
		ret = commit(imc, &batch, record_change, error);
	end_change(imc);
	return ret;
}

int pmustat_imc_pause(pmustat_imc *imc, pmustat_error *error)
{
	struct pmustat_imc_change request = { .set_run = true, .run = PMUSTAT_IMC_PAUSED };

	return change_chosen(imc, request, error);
}

int pmustat_imc_resume(pmustat_imc *imc, pmustat_error *error)
{
	struct pmustat_imc_change request = { .set_run = true, .run = PMUSTAT_IMC_RUNNING };

	return change_chosen(imc, request, error);
}

int pmustat_imc_set(pmustat_imc *imc, unsigned int mode, pmustat_error *error)
{
	struct pmustat_imc_change request = { .set_mode = true, .mode = mode };
	int ret = pmustat_imc_mode_parse(pms_imc_label(mode).text, &mode, error);

	return ret < 0 ? ret : change_chosen(imc, request, error);
}

int pmustat_imc_restore(pmustat_imc *imc, pmustat_error *error)
{
	const struct pms_imc_journal *journal = &imc->journal;
	struct batch batch = { .count = 0 };
	int ret = begin_change(imc, error);
	uint64_t chips = imc->chosen & pms_imc_restorable(journal);

	for (size_t chip = 0; chip < imc->debugfs.chips.count; chip++)
		if (chips & PMS_IMC_BIT(chip))
			batch.change[batch.count++] = (struct pmustat_imc_change){
				.chip = chip,
				.set_mode = pms_imc_noted(journal, PMS_IMC_FIRST_MODE, chip),
				.mode = journal->value[PMS_IMC_FIRST_MODE][chip],
				.set_run = pms_imc_noted(journal, PMS_IMC_FIRST_RUN, chip),
				.run = journal->value[PMS_IMC_FIRST_RUN][chip],
			};
	if (!ret && chips)
		ret = commit(imc, &batch, record_restore, error);
	end_change(imc);
	return ret;
}

static int start_lease(pmustat_imc_lease *lease, unsigned int mode, pmustat_error *error)
{
	struct pmustat_imc_change request = { .set_mode = true, .mode = mode };
	pmustat_imc *imc = lease->imc;
	int ret = begin_change(imc, error);

	for_chosen(imc, request, &lease->batch);
	if (!ret)
		ret = pms_imc_lock_for_long(imc->debugfs.host, imc->lock_fd, error);
	return ret < 0 ? ret : apply(imc, &lease->batch, true, error);
}

static void free_lease(pmustat_imc_lease *lease)
{
	pmustat_imc_close(lease->imc);
	free(lease);
}

int pmustat_imc_lease_take(pmustat_host *host, const char *mode, pmustat_imc_lease **result,
			   pmustat_error *error)
{
	pmustat_imc_lease *lease;
	unsigned int number;
	int ret = pmustat_imc_mode_parse(mode, &number, error);

	if (ret < 0)
		return ret;
	lease = calloc(1, sizeof(*lease));
	if (!lease)
		return pms_no_memory(error);
	ret = pmustat_imc_open(host, NULL, &lease->imc, error);
	if (!ret)
		ret = start_lease(lease, number, error);
	if (ret < 0) {
		free_lease(lease);
		return ret;
	}
	*result = lease;
	return 0;
}

int pmustat_imc_lease_return(pmustat_imc_lease *lease, pmustat_error *error)
{
	int ret;

	if (!lease)
		return 0;
	ret = undo(lease->imc, &lease->batch, error);
	free_lease(lease);
	return ret;
}
