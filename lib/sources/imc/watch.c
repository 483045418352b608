// SPDX-License-Identifier: MIT
/*
 * Noticing pauses and debug modes. The kernel tells an event nothing of either: its running time
 * grows regardless. So look at each end of an interval, and have inotify report writes in between.
 */
#include "sources/imc/watch.h"

#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "sources/imc/diagnose.h"

const char *pms_imc_unchecked(pmustat_host *host, const pmustat_error *error)
{
	return pms_reason(host,
			  "a pause or a debug mode of the nest counters would go unseen: %s%s%s",
			  error->message, *error->remedy ? "; " : "", error->remedy);
}

void pms_imc_watch_open(struct pms_imc_watch *watch, pmustat_imc *imc)
{
	pmustat_host *host = imc->debugfs.host;
	char path[PATH_MAX];
	pmustat_error error;

	snprintf(path, sizeof(path), "%s/%s", pms_imc_root(host), imc->debugfs.folder);
	*watch = (struct pms_imc_watch){ .imc = imc };
	watch->notify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (watch->notify_fd < 0 || inotify_add_watch(watch->notify_fd, path, IN_MODIFY) < 0) {
		pms_fail_system(&error, pms_errno(), "cannot watch %s", path);
		watch->unwatched = pms_imc_unchecked(host, &error);
	}
}

void pms_imc_watch_close(struct pms_imc_watch *watch)
{
	pms_close(watch->notify_fd);
	pmustat_imc_close(watch->imc);
}

static int note_write(void *context, const struct inotify_event *event)
{
	struct pms_imc_watch *watch = context;
	unsigned int id;
	int chip = -1;

	if (event->len && pms_imc_file_id(event->name, &id))
		chip = pms_imc_chip_index(&watch->imc->debugfs.chips, id);
	if (chip >= 0)
		watch->written |= PMS_IMC_BIT(chip);
	if (event->mask & IN_Q_OVERFLOW)
		watch->written = UINT64_MAX;
	return 0;
}

static bool is_stalled(const struct pmustat_imc_state *state)
{
	return state->has_status && state->status != PMUSTAT_IMC_RUNNING;
}

static bool is_own_lease(const struct pms_imc_journal *journal, size_t chip, uint64_t mode)
{
	return pms_imc_noted_as(journal, PMS_IMC_LEASED_MODE, chip, mode) &&
	       pms_imc_noted_as(journal, PMS_IMC_HOLDER, chip, getpid());
}

#define FINDING(impact, ...) ((struct pms_imc_finding){ impact, pms_reason(host, __VA_ARGS__) })

static struct pms_imc_finding check_state(const struct pms_imc_watch *watch, size_t chip,
					  const struct pmustat_imc_state *now, bool written)
{
	const struct pms_imc_journal *journal = &watch->imc->journal;
	const struct pmustat_imc_state *last = &watch->last[chip];
	pmustat_host *host = watch->imc->debugfs.host;
	unsigned int id = watch->imc->debugfs.chips.id[chip];
	bool paused = now->run == PMUSTAT_IMC_PAUSED;
	bool changed =
		written || now->mode != last->mode || paused != (last->run == PMUSTAT_IMC_PAUSED);
	enum pms_imc_impact impact = changed ? PMS_IMC_PARTLY_OFF : PMS_IMC_WHOLLY_OFF;

	if (paused)
		return FINDING(impact, "the nest counters of chip %u are paused; %s", id,
			       "run `pmustat imc resume`");
	if (now->mode != PMUSTAT_IMC_PRODUCTION && !is_own_lease(journal, chip, now->mode))
		return FINDING(
			impact,
			"chip %u is in debug mode %s, where production events may not count; "
			"run `pmustat imc set production`, or ask for it with `pmustat stat --imc-mode`",
			id, pms_imc_label(now->mode).text);
	if (changed)
		return FINDING(impact,
			       "chip %u was paused, resumed or switched in mode during the count",
			       id);
	/* The status lags behind the kernel's resume, so one look proves nothing. */
	if (is_stalled(last) && is_stalled(now))
		return FINDING(impact,
			       "the microcode of chip %u is not running; count for longer, or %s",
			       id, PMS_IMC_FIRMWARE_REMEDY);
	if (watch->unwatched)
		return (struct pms_imc_finding){ PMS_IMC_PARTLY_OFF, watch->unwatched };
	if (now->mode != PMUSTAT_IMC_PRODUCTION)
		return FINDING(PMS_IMC_REMARK,
			       "counted in debug mode %s: an event may not mean what its name says",
			       pms_imc_label(now->mode).text);
	if (pms_imc_noted(journal, PMS_IMC_HAND_PAUSED, chip))
		return FINDING(PMS_IMC_REMARK,
			       "chip %u was paused by hand, but opening a nest event resumed it",
			       id);
	return (struct pms_imc_finding){ PMS_IMC_UNAFFECTED, NULL };
}

void pms_imc_watch_update(struct pms_imc_watch *watch)
{
	struct pms_imc_debugfs *debugfs = &watch->imc->debugfs;

	watch->written = 0;
	if (!watch->unwatched)
		pms_read_inotify(watch->notify_fd, note_write, watch);
	pms_imc_load(debugfs, &watch->imc->journal, NULL);
	for (size_t chip = 0; chip < debugfs->chips.count; chip++) {
		struct pmustat_imc_state now;
		pmustat_error error;

		if (pms_imc_state(debugfs, chip, &now, &error) < 0) {
			watch->finding[chip] = (struct pms_imc_finding){
				PMS_IMC_PARTLY_OFF, pms_imc_unchecked(debugfs->host, &error)
			};
			continue;
		}
		watch->finding[chip] =
			check_state(watch, chip, &now, watch->written & PMS_IMC_BIT(chip));
		watch->last[chip] = now;
	}
}
