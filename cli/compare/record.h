/* SPDX-License-Identifier: MIT */
/* Every run's values, whether just measured or read from a baseline. */
#ifndef CLI_COMPARE_RECORD_H
#define CLI_COMPARE_RECORD_H

#include <pmustat/pmustat.h>

/* In a whole record. */
#define MOST_VALUES 10000000
/* Squares and sums of values up to this size stay finite. */
#define LARGEST_VALUE 1e100

#define UNIT_TIME "ns"
#define UNIT_MEMORY "bytes"

/* Each function's own part of a simulated count, in the last run. */
struct functions {
	struct function {
		char *name;
		double count;
	} * function; /* by name */
	size_t count;
};

/* One event, metric or other figure of one command. */
struct series {
	char *name, *unit;
	char *definition, *digest;  /* of a metric; or NULL */
	char *label_kind;	    /* as in struct row */
	double step;		    /* the least amount by which a value can move; 0 if unknown */
	enum pmustat_status status; /* the worst of any run */
	char *reason;		    /* or NULL */
	double *value;		    /* in the order of the runs */
	size_t count, room;
	struct functions functions;
};

/* All runs of one command. */
struct result {
	char *command;
	struct series *series;
	size_t series_count;
	size_t rounds; /* that have been collected; 0 in a baseline */
	/* By column: the status that a label would have, had it been in no round so far. */
	struct series *unseen;
	size_t unseen_count;
};

struct names {
	char **name;
	size_t count;
};

/* Owns all that it points to. All zero is empty. */
struct record {
	char *machine, *date;
	char *simulator;	      /* that the values are from, or NULL if they were counted */
	struct names events, metrics; /* as given to -e and -M */
	struct result *result;
	size_t result_count;
};

/* These return 0, or EXIT_OWN after a message. */

/* Replace *@field with a copy of @text, which may be NULL. */
int set_text(char **field, const char *text);

/* Make room, once, for all the values that the series will have. */
int series_reserve(struct series *series, size_t room);

/* Zeroed memory for @count items, even none; NULL after a message. */
void *allocate(size_t count, size_t size);

void functions_free(struct functions *functions);
void record_free(struct record *record);

#endif
