// SPDX-License-Identifier: MIT
/* Finding the events that a command of --control means. */
#include "stat/switches.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"

/* The sender need not know that a lack of privilege has added to the name. */
static bool is_called(const struct pmustat_event_info *event, const char *name)
{
	size_t length = strlen(name);
	const char *rest = event->name + length;

	return !strncasecmp(event->name, name, length) &&
	       (!*rest || (event->fell_back && !strcmp(rest + (*rest == ':'), "u")));
}

static bool continues_group(const pmustat_plan *plan, size_t column)
{
	const struct pmustat_event_info *event = pmustat_plan_event(plan, column);

	return column && event && event->group &&
	       event->group == pmustat_plan_event(plan, column - 1)->group;
}

int switch_events(const pmustat_plan *plan, const char *name, bool paused, bool *flags)
{
	const struct pmustat_event_info *event;
	bool found = !*name, leader_named = false;
	int changes = 0;

	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++) {
		bool named = !*name || is_called(event, name);

		if (!continues_group(plan, i))
			leader_named = named;
		if (!named && !leader_named)
			continue;
		found = true;
		changes += flags[i] != paused;
		flags[i] = paused;
	}
	return found ? changes : -ENOENT;
}

struct listing {
	const pmustat_plan *plan;
	struct out out;
};

static int list_encoding(void *context, const struct pmustat_assignment *assignment)
{
	struct listing *listing = context;
	struct out *out = &listing->out;

	out_plain(out, pmustat_plan_event(listing->plan, assignment->column)->name);
	if (assignment->encoded)
		out_printf(out, ": type: %" PRIu32 ", config: %#" PRIx64, assignment->type,
			   assignment->config[0]);
	for (size_t i = 1; i < 4; i++)
		if (assignment->config[i])
			out_printf(out, ", config%zu: %#" PRIx64, i, assignment->config[i]);
	if (assignment->config4)
		out_printf(out, ", config4: %#" PRIx64, assignment->config4);
	for (const char *const *mode = assignment->exclude; *mode; mode++)
		out_printf(out, ", exclude_%s: 1", *mode);
	out_char(out, '\n');
	return 0;
}

static void list_names(struct listing *listing, bool groups, const char *suffix)
{
	const struct pmustat_event_info *event;
	struct out *out = &listing->out;

	for (size_t i = 0; (event = pmustat_plan_event(listing->plan, i)); i++) {
		bool follows = groups && continues_group(listing->plan, i);
		bool followed = groups && continues_group(listing->plan, i + 1);

		out_between(out, followed && !follows ? "{" : "", event->name, suffix);
		out_text(out, followed ? "," : follows ? "}\n" : "\n");
	}
}

bool list_events(pmustat_plan *plan, const char *option)
{
	struct listing listing = { .plan = plan };

	out_init(&listing.out, STDERR_FILENO);
	if (!strcmp(option, "-v"))
		pmustat_plan_assignments(plan, list_encoding, &listing, NULL);
	else if (!strcmp(option, "-F"))
		list_names(&listing, false, ": sample_period=0");
	else if (!*option || !strcmp(option, "-g"))
		list_names(&listing, *option, "");
	else
		return false;
	out_flush(&listing.out);
	return true;
}
