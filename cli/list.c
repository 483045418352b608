// SPDX-License-Identifier: MIT
/* `pmustat list`: the events or metrics that this machine has. */
#include <unistd.h>

#include "common/fail.h"
#include "common/json.h"
#include "common/request.h"
#include "verbs.h"

static const char usage[] =
	"usage: pmustat list [OPTIONS] [PATTERN...]\n"
	"\n"
	"Lists the events that this machine has, and marks those that you cannot open. A pattern is a\n"
	"glob on the name, or text to find in the name, kind or description.\n"
	"\n"
	"      --metrics            list metrics instead\n"
	"      --names              only the names that can be opened\n"
	"  -j, --json               one object for each line\n" SYSTEM_HELP;

struct listing {
	struct out out;
	bool metrics, json, names;
	size_t count;
	/* Each reason is given once, at the end; entries refer to it by number. */
	const char *reason[32];
	size_t reason_count;
};

static void write_json(struct out *out, const struct pmustat_entry *entry)
{
	struct json json = json_begin_line(out);

	json_string(&json, "name", entry->name);
	json_string(&json, "kind", entry->kind);
	json_string(&json, "pmu", entry->pmu);
	json_string(&json, "description", entry->description);
	json_optional(&json, "alias", entry->alias);
	if (entry->status) {
		json_string(&json, "status", pmustat_status_name(entry->status));
		json_string(&json, "reason", entry->reason);
	}
	json_end_line(&json);
}

static void write_mark(struct listing *listing, const struct pmustat_entry *entry)
{
	size_t note = 0;

	while (note < listing->reason_count && listing->reason[note] != entry->reason)
		note++;
	if (entry->reason && note == listing->reason_count &&
	    note < sizeof(listing->reason) / sizeof(char *))
		listing->reason[listing->reason_count++] = entry->reason;
	out_printf(&listing->out, " (%s", pmustat_status_name(entry->status));
	if (note < listing->reason_count)
		out_printf(&listing->out, ": note %zu", note + 1);
	out_char(&listing->out, ')');
}

static void write_text(struct listing *listing, const struct pmustat_entry *entry)
{
	struct out *out = &listing->out;

	out_text(out, "  ");
	out_plain(out, entry->name);
	if (entry->alias) {
		out_text(out, " OR ");
		out_plain(out, entry->alias);
	}
	out_text(out, " [");
	out_text(out, entry->kind);
	out_char(out, ']');
	/* A bare name may stand for different events on different PMUs. */
	if (entry->pmu && !strpbrk(entry->name, "/:")) {
		out_text(out, " on ");
		out_plain(out, entry->pmu);
	}
	if (entry->status)
		write_mark(listing, entry);
	if (entry->description && *entry->description) {
		out_text(out, "\n      ");
		out_plain(out, entry->description);
	}
	out_char(out, '\n');
}

static int write_entry(void *context, const struct pmustat_entry *entry)
{
	struct listing *listing = context;

	listing->count++;
	if (listing->json) {
		write_json(&listing->out, entry);
	} else if (!listing->names) {
		write_text(listing, entry);
	} else if (!entry->status) {
		out_plain(&listing->out, entry->name);
		out_char(&listing->out, '\n');
	}
	return 0;
}

static int list(struct listing *listing, pmustat_host *host, char **patterns)
{
	pmustat_error error;

	do {
		size_t before = listing->count;

		if ((listing->metrics ? pmustat_host_metrics : pmustat_host_events)(
			    host, *patterns, write_entry, listing, &error) < 0) {
			out_flush(&listing->out);
			return fail_with(&error, NULL);
		}
		if (*patterns && listing->count == before && !listing->json && !listing->names)
			fail("nothing matches '%s'", *patterns);
	} while (*patterns && *++patterns);
	for (size_t i = 0; i < listing->reason_count; i++) {
		out_printf(&listing->out, "%snote %zu: ", i ? "" : "\n", i + 1);
		out_plain(&listing->out, listing->reason[i]);
		out_char(&listing->out, '\n');
	}
	return finish_output(&listing->out, "standard output");
}

int verb_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "metrics", no_argument, NULL, OPTION_VERB },
		{ "names", no_argument, NULL, OPTION_VERB + 1 },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		SYSTEM_OPTIONS,
		{ 0 },
	};
	static struct listing listing;
	struct request request = { 0 };
	int code, status = 0;

	while (!status && (code = getopt_long(argc, argv, ":jh", options, NULL)) != -1) {
		if (code == 'h')
			return print_text(usage);
		if (code == OPTION_VERB)
			listing.metrics = true;
		else if (code == OPTION_VERB + 1)
			listing.names = true;
		else if (code == 'j')
			listing.json = true;
		else
			status = request_option(&request, "list", code, argv);
	}
	out_init(&listing.out, STDOUT_FILENO);
	if (!status)
		status = request_open_host(&request);
	if (!status)
		status = list(&listing, request.host, argv + optind);
	request_free(&request);
	return status;
}
