// SPDX-License-Identifier: MIT
/* What modifiers do to an encoding. */
#include "events/modifiers.h"

#include <string.h>

#define SUPPORTED "ukhGHIpPDeWS"
#define REFUSED "bR"

bool pms_are_modifiers(const char *text)
{
	return *text && !text[strspn(text, SUPPORTED REFUSED)];
}

int pms_modifiers_check(const char *text, int offset, pmustat_error *error)
{
	size_t good = strspn(text, SUPPORTED);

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

	if (!strpbrk(own, family) && !strpbrk(group, family))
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
	unsigned int flags = exclusions(own, group, "ukh", modes, PMS_MODES_CHOSEN) |
			     exclusions(own, group, "GH", guests, PMS_GUESTS_CHOSEN);

	for (size_t i = 0; i < PMS_COUNT(singles); i++)
		if (strchr(own, "IDeW"[i]) || strchr(group, "IDeW"[i]))
			flags |= singles[i];
	for (struct pms_part *part = event->parts; part; part = part->next)
		part->encoding.flags = flags;
	event->info.exclude_user = flags & PMS_EXCLUDE_USER;
	event->info.exclude_kernel = flags & PMS_EXCLUDE_KERNEL;
	if (event->info.clock && (event->info.exclude_user || event->info.exclude_kernel)) {
		event->info.exclude_user = event->info.exclude_kernel = false;
		event->reason =
			"the kernel's clocks count user and kernel time alike, whatever the modifier";
	}
}
