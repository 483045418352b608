// SPDX-License-Identifier: MIT
/* Reading and assigning the bandwidth counters of mbm_event mode. */
#include "sources/resctrl/mbm_event.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ASSIGNMENTS "%s/mbm_L3_assignments"
#define TEXT_SIZE 4096

/* The file has a line such as "mbm_total_bytes:0=e;1=_" for each event. */
static int read_assignments(const struct pms_resctrl *fs, const struct pms_resctrl_group *group,
			    char text[TEXT_SIZE])
{
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), ASSIGNMENTS, group->path);
	ret = pms_read_text(fs->fd, path, text, TEXT_SIZE);
	if (ret < 0)
		*text = '\0';
	return pms_transient(ret);
}

/* What follows the colon in the event's line, or "". */
static const char *line_of(const char *text, enum pms_event_kind kind)
{
	const char *line = strstr(text, pms_resctrl_event_name(kind));

	return line && (line = strchr(line, ':')) ? line + 1 : "";
}

/* The least of the numbers in a file such as "0=30;1=28". */
static int read_fewest(const struct pms_resctrl *fs, const char *path, int64_t *fewest)
{
	char text[TEXT_SIZE];
	int ret = pms_read_text(fs->fd, path, text, sizeof(text));

	*fewest = INT_MAX;
	for (const char *at = text; ret >= 0 && (at = strchr(at, '=')); at++) {
		int64_t count = strtol(at + 1, NULL, 10);

		*fewest = MIN(*fewest, count);
	}
	return MIN(ret, 0);
}

static int add_needs(struct pms_mbm_counters *counters, const struct pms_resctrl *fs,
		     const struct pms_resctrl_group *control)
{
	char text[TEXT_SIZE];
	int ret = read_assignments(fs, control, text);

	for (int kind = PMS_EVENT_TOTAL_BYTES; kind <= PMS_EVENT_LOCAL_BYTES; kind++) {
		const char *line = line_of(text, kind);

		if (line[strcspn(line, "e\n")] == 'e')
			counters->needed |= 1U << kind;
	}
	return ret;
}

int pms_mbm_counters_read(struct pms_mbm_counters *counters,
			  const struct pms_resctrl_groups *groups)
{
	const struct pms_resctrl *fs = groups->fs;
	char modes[128];
	int ret;

	*counters = (struct pms_mbm_counters){ 0 };
	if (!fs->has_mbm_event)
		return 0;
	ret = pms_read_text(fs->fd, "info/L3_MON/mbm_assign_mode", modes, sizeof(modes));
	if (ret < 0 || !strstr(modes, "[mbm_event]"))
		return pms_transient(ret);
	ret = read_fewest(fs, "info/L3_MON/num_mbm_cntrs", &counters->all);
	if (!ret)
		ret = read_fewest(fs, "info/L3_MON/available_mbm_cntrs", &counters->free);
	for (size_t i = 0; i < fs->event_count; i++)
		if (pms_resctrl_is_bandwidth(fs->event[i]))
			counters->needed |= 1U << fs->event[i];
	for (size_t i = 0; !ret && i < groups->count; i++)
		if (pms_resctrl_is_control(groups->group[i]))
			ret = add_needs(counters, fs, groups->group[i]);
	return ret;
}

static int set_state(const struct pms_resctrl *fs, int fd, unsigned int kinds, char state)
{
	for (int kind = PMS_EVENT_TOTAL_BYTES; kind <= PMS_EVENT_LOCAL_BYTES; kind++)
		if ((kinds & fs->features) >> kind & 1 &&
		    dprintf(fd, "%s:*=%c\n", pms_resctrl_event_name(kind), state) < 0)
			return errno == ENOSPC ? -ENOBUFS : pms_errno();
	return 0;
}

/* mkdir may have assigned any, depending on mbm_assign_on_mkdir and on what was free. */
int pms_mbm_counters_assign(const struct pms_mbm_counters *counters, const struct pms_resctrl *fs,
			    const struct pms_resctrl_group *group)
{
	char path[PATH_MAX];
	int fd, ret;

	if (!counters->all)
		return 0;
	snprintf(path, sizeof(path), ASSIGNMENTS, group->path);
	fd = openat(fs->fd, path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return pms_errno();
	ret = set_state(fs, fd, ~counters->needed, '_');
	if (!ret)
		ret = set_state(fs, fd, counters->needed, 'e');
	close(fd);
	return ret;
}

void pms_mbm_check_control(const struct pms_resctrl *fs, const struct pms_resctrl_group *control,
			   struct pms_tally *tally)
{
	char text[TEXT_SIZE];
	int ret;

	if (!fs->has_mbm_event || !pms_resctrl_counts_traffic(fs))
		return;
	ret = read_assignments(fs, control, text);
	for (size_t channel = 0; channel < pms_resctrl_channels(fs); channel++) {
		const char *state = pms_resctrl_domain_value(
			fs, channel, line_of(text, pms_resctrl_kind(fs, channel)));

		if (ret < 0 && pms_resctrl_is_bandwidth(pms_resctrl_kind(fs, channel)))
			tally[channel].caveats |= PMS_CAVEAT_UNREADABLE;
		else if (state && *state == '_')
			tally[channel].caveats |= PMS_CAVEAT_UNASSIGNED;
	}
}
