// SPDX-License-Identifier: MIT
/* `pmustat list`: the events or metrics that this machine has. */
#include <stdio.h>

#include "common/fail.h"
#include "common/json.h"
#include "list_options.h"
#include "verbs.h"

struct listing {
	struct out out;
	struct list_options options;
	size_t count;
	/* Each reason is given once, at the end; entries refer to it by number. */
	const char *reason[32];
	size_t reason_count;
	/* With no pattern, what cannot be counted is summed up, with the first as an example. */
	size_t left_out;
	char example[512];
};

static const char *description_of(const struct listing *listing, const struct pmustat_entry *entry)
{
	if (listing->options.long_desc && entry->long_description)
		return entry->long_description;
	return listing->options.no_desc ? NULL : entry->description;
}

static void write_json(struct listing *listing, const struct pmustat_entry *entry)
{
	struct json json = json_begin_line(&listing->out);

	json_string(&json, "name", entry->name);
	json_string(&json, "kind", entry->kind);
	json_string(&json, "pmu", entry->pmu);
	json_string(&json, "description", description_of(listing, entry));
	json_optional(&json, "alias", entry->alias);
	if (listing->options.details) {
		json_optional(&json, "definition", entry->definition);
		json_optional(&json, "scale_unit", entry->scale_unit);
		json_optional(&json, "threshold", entry->threshold);
	}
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

static void write_note(struct out *out, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	out_text(out, "\n      ");
	out_between(out, label, text, "");
}

static void write_text(struct listing *listing, const struct pmustat_entry *entry)
{
	struct out *out = &listing->out;

	out_between(out, "  ", entry->name, "");
	if (entry->alias)
		out_between(out, " OR ", entry->alias, "");
	out_text(out, " [");
	out_text(out, entry->kind);
	out_char(out, ']');
	/* A bare name may stand for different events on different PMUs. */
	if (entry->pmu && !strpbrk(entry->name, "/:"))
		out_between(out, " on ", entry->pmu, "");
	if (entry->status)
		write_mark(listing, entry);
	write_note(out, "", description_of(listing, entry));
	if (listing->options.details) {
		write_note(out, "= ", entry->definition);
		write_note(out, "in units of ", entry->scale_unit);
		write_note(out, "threshold: ", entry->threshold);
	}
	out_char(out, '\n');
}

static void leave_out(struct listing *listing, const struct pmustat_entry *entry)
{
	if (!listing->left_out++)
		snprintf(listing->example, sizeof(listing->example), "%s (%s)", entry->name,
			 entry->reason ?: pmustat_status_name(entry->status));
}

static void write_left_out(struct listing *listing)
{
	out_printf(&listing->out, "\n%zu more cannot be counted here, such as ", listing->left_out);
	out_plain(&listing->out, listing->example);
	out_printf(&listing->out, "; `pmustat list %s'*'` says why.\n",
		   listing->options.metrics ? "--metrics " : "");
}

static int write_entry(void *context, const struct pmustat_entry *entry)
{
	struct listing *listing = context;
	const struct list_options *options = &listing->options;

	if (!list_has_unit(options, entry))
		return 0;
	listing->count++;
	if (options->json) {
		write_json(listing, entry);
	} else if (!options->names && !options->raw_dump) {
		if (entry->status && !*options->words)
			leave_out(listing, entry);
		else
			write_text(listing, entry);
	} else if (!entry->status) {
		out_plain(&listing->out, entry->name);
		out_char(&listing->out, options->raw_dump ? ' ' : '\n');
	}
	return 0;
}

/* @word is a kind, a pattern, or NULL for all. */
static int list_word(struct listing *listing, const char *word)
{
	const struct list_options *options = &listing->options;
	struct pmustat_list_options wanted = {
		.size = sizeof(wanted),
		.types = options->metrics ? PMUSTAT_ENTRY_METRIC | PMUSTAT_ENTRY_GROUP
					  : PMUSTAT_ENTRY_EVENTS,
		.details = options->details,
	};
	size_t before = listing->count;
	pmustat_error error;

	if (word && (options->metrics || !list_kind(word, &wanted.types)))
		wanted.pattern = word;
	if (pmustat_host_list(options->request.host, &wanted, write_entry, listing, &error) < 0) {
		out_flush(&listing->out);
		return fail_with(&error, NULL);
	}
	if (word && listing->count == before && !options->json && !options->names &&
	    !options->raw_dump)
		fail("nothing matches '%s'", word);
	return 0;
}

static int list(struct listing *listing)
{
	char **words = listing->options.words;

	do {
		if (list_word(listing, *words))
			return EXIT_OWN;
	} while (*words && *++words);
	if (listing->left_out)
		write_left_out(listing);
	for (size_t i = 0; i < listing->reason_count; i++) {
		out_printf(&listing->out, "%snote %zu: ", i ? "" : "\n", i + 1);
		out_between(&listing->out, "", listing->reason[i], "\n");
	}
	return 0;
}

int verb_list(int argc, char **argv)
{
	static struct listing listing;

	if (list_options_parse(&listing.options, argc, argv))
		return EXIT_OWN;
	if (listing.options.help)
		return print_text(list_usage);
	return list_close(&listing.options, &listing.out,
			  list_open(&listing.options, &listing.out) ?: list(&listing));
}
