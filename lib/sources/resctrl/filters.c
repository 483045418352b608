// SPDX-License-Identifier: MIT
/*
 * AMD's filters, with which root chooses the kinds of traffic that each bandwidth event counts.
 * They are a mask for each domain in EVENT_config, or in mbm_event mode one list of names.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/resctrl/caveat.h"
#include "sources/resctrl/fs.h"

#define ALL_TRAFFIC 0x7f
#define LOCAL_TRAFFIC 0x15

static unsigned long mask_of_names(char *text)
{
	static const char *const names[] = {
		"local_reads",
		"remote_reads",
		"local_non_temporal_writes",
		"remote_non_temporal_writes",
		"local_reads_slow_memory",
		"remote_reads_slow_memory",
		"dirty_victim_writes_all",
	};
	unsigned long mask = 0;

	for (const char *word; (word = strsep(&text, ", \r\n"));)
		for (size_t bit = 0; bit < PMS_COUNT(names); bit++)
			mask |= (unsigned long)!strcmp(word, names[bit]) << bit;
	return mask;
}

static void read_event(const struct pms_resctrl *fs, size_t index, unsigned int *caveat)
{
	enum pms_event_kind kind = fs->event[index];
	size_t first = index * fs->domain_count;
	unsigned long usual = kind == PMS_EVENT_TOTAL_BYTES ? ALL_TRAFFIC : LOCAL_TRAFFIC;
	const char *event = pms_resctrl_event_name(kind);
	unsigned long mask = usual;
	char path[80], text[4096];
	bool by_domain;
	int ret;

	/* The kernel hides the first file in mbm_event mode, and only then reads the second. */
	snprintf(path, sizeof(path), "info/L3_MON/%s_config", event);
	ret = pms_read_text(fs->fd, path, text, sizeof(text));
	by_domain = ret >= 0;
	if (ret == -ENOENT) {
		snprintf(path, sizeof(path), "info/L3_MON/event_configs/%s/event_filter", event);
		ret = pms_read_text(fs->fd, path, text, sizeof(text));
		if (ret >= 0)
			mask = mask_of_names(text);
	}
	for (size_t channel = first; channel < first + fs->domain_count; channel++) {
		const char *value = by_domain ? pms_resctrl_domain_value(fs, channel, text) : NULL;

		if (pms_transient(ret))
			caveat[channel] = PMS_CAVEAT_UNREADABLE;
		else
			caveat[channel] = (value ? strtoul(value, NULL, 16) : mask) == usual
						  ? 0
						  : PMS_CAVEAT_FILTERED;
	}
}

void pms_resctrl_read_filters(const struct pms_resctrl *fs, unsigned int *caveat)
{
	for (size_t i = 0; i < fs->event_count; i++)
		if (pms_resctrl_is_bandwidth(fs->event[i]))
			read_event(fs, i, caveat);
}
