// SPDX-License-Identifier: MIT
/* Probes, for `list`. There are too many to list unasked. */
#include "describe/probes.h"

#include <string.h>

#include "events/match.h"
#include "probes/named.h"

struct listing {
	pmustat_entry_visitor *visit;
	void *context;
};

static int list_probe(void *context, const struct pms_named_probe *probe)
{
	const struct listing *listing = context;
	struct pmustat_entry entry = { .name = probe->name,
				       .kind = "Probe event",
				       .type = PMUSTAT_ENTRY_TRACEPOINT,
				       .status =
					       probe->refusal ? PMUSTAT_UNSUPPORTED : PMUSTAT_EXACT,
				       .reason = probe->refusal };

	return listing->visit(listing->context, &entry);
}

int pms_list_probes(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
		    void *context, pmustat_error *error)
{
	static const char *const forms[][2] = {
		{ "uprobe:FILE:SYMBOL",
		  "Calls of a function; `pmustat list uprobe:FILE` has the names" },
		{ "usdt:FILE:PROVIDER:NAME",
		  "Hits of a static probe; `pmustat list usdt:FILE` has the names" },
		{ "kprobe:SYMBOL",
		  "Calls of a kernel function; `pmustat list kprobe:` has the names" },
	};
	int ret = 0;

	if (pms_is_probe_name(pattern))
		return pms_probes_named(host, pattern, true, list_probe,
					&(struct listing){ visit, context }, error);
	for (size_t i = 0; !ret && i < PMS_COUNT(forms); i++) {
		struct pmustat_entry entry = { .name = forms[i][0],
					       .kind = "Probe event",
					       .type = PMUSTAT_ENTRY_TRACEPOINT,
					       .description = forms[i][1] };

		if (pms_list_selects(&entry, pattern))
			ret = visit(context, &entry);
	}
	return ret;
}

bool pms_asks_for_probes(const char *pattern)
{
	return pattern && (strcasestr(pattern, "probe") || !strncasecmp(pattern, "usdt", 4));
}
