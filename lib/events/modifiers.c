// SPDX-License-Identifier: MIT
/* What modifiers do to an encoding, and which of them the kernel would not honour. */
#include "events/modifiers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "events/open.h"
#include "host/tracefs.h"

#define SUPPORTED "ukhGHIpPDeWSXb"
#define REFUSED "R"

static const char only_in_kernel[] =
	"it happens only in the kernel, so in user mode it would always be 0; drop the :u or --all-user";

bool pms_are_modifiers(const char *text)
{
	return *text && !text[strspn(text, SUPPORTED REFUSED)];
}

int pms_modifiers_check(const char *text, int offset, pmustat_error *error)
{
	size_t good = *text ? strspn(text, SUPPORTED) : 0;

	if (!text[good])
		return 0;
	pms_error_set(error, -EINVAL, false, "the modifier '%.1s' is %s", text + good,
		      strchr(REFUSED, text[good]) ? "not supported" : "unknown");
	pms_remedy(error,
		   "modifiers keep their letter case: u user, k kernel, h hypervisor, G guest, "
		   "H host, I not idle, p P precise, D pinned, e exclusive, W weak group");
	if (error)
		error->offset = offset + (int)good;
	return -EINVAL;
}

/* Naming any of a family of letters excludes the ones that are not named. */
static unsigned int exclusions(const char *own, const char *group, const char *family,
			       const unsigned int *flag, unsigned int chosen)
{
	unsigned int flags = chosen;

	if ((!*own || !strpbrk(own, family)) && (!*group || !strpbrk(group, family)))
		return 0;
	for (; *family; family++, flag++)
		if (!strchr(own, *family) && !strchr(group, *family))
			flags |= *flag;
	return flags;
}

void pms_modifiers_apply(struct pms_event *event, const char *own, const char *group)
{
	static const unsigned int modes[] = { PMS_EXCLUDE_USER, PMS_EXCLUDE_KERNEL,
					      PMS_EXCLUDE_HV };
	static const unsigned int guests[] = { PMS_EXCLUDE_GUEST, PMS_EXCLUDE_HOST };
	static const unsigned int singles[] = { PMS_EXCLUDE_IDLE, PMS_PINNED, PMS_EXCLUSIVE,
						PMS_WEAK };
	/* The kernel's clocks know no modes, so they take none from their group. */
	const char *shared = event->info.clock ? "" : group;
	unsigned int flags = exclusions(own, shared, "ukh", modes, PMS_MODES_CHOSEN) |
			     exclusions(own, shared, "GH", guests, PMS_GUESTS_CHOSEN);

	for (size_t i = 0; i < PMS_COUNT(singles); i++)
		if (strchr(own, "IDeW"[i]) || strchr(i ? group : shared, "IDeW"[i]))
			flags |= singles[i];
	for (struct pms_part *part = event->parts; part; part = part->next)
		part->encoding.flags = flags;
	event->info.exclude_user = flags & PMS_EXCLUDE_USER;
	event->info.exclude_kernel = flags & PMS_EXCLUDE_KERNEL;
}

/* Each line of uprobe_events starts with "p:SYSTEM/NAME " or "r:SYSTEM/NAME ". */
static bool is_uprobe(pmustat_host *host, const struct pms_part *part)
{
	int events_fd = pms_tracefs(host);
	bool found = false;
	char *text, *rest;
	size_t length;

	if (part->encoding.type != PERF_TYPE_TRACEPOINT)
		return !strcmp(part->pmu->name, "uprobe");
	if (events_fd < 0 ||
	    pms_read_file(events_fd, "../uprobe_events", 16 << 20, &text, &length) < 0)
		return false;
	for (char *line = strtok_r(text, "\n", &rest); line && !found;
	     line = strtok_r(NULL, "\n", &rest)) {
		char path[PATH_MAX];
		uint64_t id;

		line += strspn(line, "pr");
		line += *line == ':';
		snprintf(path, sizeof(path), "%.*s/id", (int)strcspn(line, " "), line);
		found = !pms_read_u64(events_fd, path, &id) && id == part->encoding.config[0];
	}
	free(text);
	return found;
}

/* A tracepoint honours only "not in the kernel", by the registers that it fires with. */
static const char *why_wrong_in_probe(pmustat_host *host, const struct pms_part *part)
{
	bool user = !(part->encoding.flags & PMS_EXCLUDE_USER);

	if (user && part->event->tracepoint &&
	    pms_starts_with(part->event->tracepoint, "syscalls:"))
		return NULL;
	if (is_uprobe(host, part))
		return user ? NULL : "it fires in user mode, and would ignore the :k; drop that";
	return user ? only_in_kernel : NULL;
}

static bool is_on(const struct pms_part *part, const char *prefix)
{
	return part->pmu && pms_starts_with(part->pmu->name, prefix);
}

static const char *why_wrong_modes(pmustat_host *host, const struct pms_part *part, bool probe)
{
	unsigned int excluded = part->encoding.flags & (PMS_EXCLUDE_USER | PMS_EXCLUDE_KERNEL);

	if (!(part->encoding.flags & PMS_MODES_CHOSEN) || !excluded)
		return NULL;
	if (part->event->info.clock)
		return "the kernel's clocks count user and kernel time alike; drop the modifier, "
		       "or for a command use user_time or system_time";
	if (excluded == (PMS_EXCLUDE_USER | PMS_EXCLUDE_KERNEL))
		return probe || pms_part_is_software(part)
			       ? "it never happens in a hypervisor, so it would be 0; drop the :h"
			       : NULL;
	if (probe)
		return why_wrong_in_probe(host, part);
	return excluded == PMS_EXCLUDE_KERNEL && pms_needs_kernel_mode(&part->encoding)
		       ? only_in_kernel
		       : NULL;
}

/* POWER's driver pauses while idle and knows no guests. Arm's refuses :I itself, as uncore ones do.
 */
#ifdef __powerpc__
#define ON_POWER true
#else
#define ON_POWER false
#endif

const char *pms_modifiers_refusal(pmustat_host *host, const struct pms_event *event, bool with_idle)
{
	const struct pms_part *part = event->parts;
	unsigned int flags = part ? part->encoding.flags : 0;
	bool probe, software;

	if (!flags)
		return NULL;
	probe = part->encoding.type == PERF_TYPE_TRACEPOINT || is_on(part, "uprobe") ||
		is_on(part, "kprobe");
	software = probe || pms_part_is_software(part);
	if ((flags & PMS_EXCLUDE_HOST) && (software || is_on(part, "arc_") || ON_POWER))
		return "it cannot be counted in guests alone, and would give the host's count; "
		       "drop the :G";
	if ((flags & PMS_EXCLUDE_GUEST) && (flags & PMS_GUESTS_CHOSEN) && event->info.clock)
		return "the kernel's clocks count the time in guests too; drop the :H";
	if ((flags & PMS_EXCLUDE_IDLE) && with_idle && (software || !ON_POWER))
		return "it would go on counting while a CPU is idle; drop the :I";
	return why_wrong_modes(host, part, probe);
}

bool pms_misses_guests(const struct pms_event *event)
{
	for (const struct pms_part *part = event->parts; part; part = part->next)
		if ((part->encoding.flags & (PMS_EXCLUDE_GUEST | PMS_GUESTS_CHOSEN)) ==
		    PMS_EXCLUDE_GUEST)
			return true;
	return false;
}
