/* SPDX-License-Identifier: MIT */
/* Printing the entries of `perf list` as text, as bare names or as JSON. */
#ifndef CLI_PERF_LIST_H
#define CLI_PERF_LIST_H

#include "list_options.h"

/* Set the options and out, and zero the rest. */
struct perf_printer {
	const struct list_options *options;
	struct out *out;
	bool metrics, groups; /* which of them this section shows */
	int width;
	bool any;	   /* JSON object so far */
	char topic[256];   /* the last */
	const char *group; /* the last in this section */
	void *named;	   /* a tsearch() tree of the section's metrics so far */
};

/* The tables' name for an event's PMU, the same for all its instances; in @text if need be. */
const char *perf_unit_of(const struct pmustat_entry *event, char *text, size_t size);

/* An event's PMU/TERMS/ as perf writes it, in @text. */
const char *perf_encoding(const struct pmustat_entry *event, char *text, size_t size);

void perf_begin_list(struct perf_printer *printer);
void perf_print_event(struct perf_printer *printer, const struct pmustat_entry *event);
/* Its groups are just one. Its text must last until the end of the section. */
void perf_print_metric(struct perf_printer *printer, const struct pmustat_entry *metric);
void perf_end_section(struct perf_printer *printer);
void perf_end_list(struct perf_printer *printer);

#endif
