/* SPDX-License-Identifier: MIT */
/* The commands to compare: one for each that was given and each combination of parameters. */
#ifndef CLI_COMPARE_COMMANDS_H
#define CLI_COMPARE_COMMANDS_H

#include "common/request.h"
#include "compare/order.h"

/* Commands that run around a measured one, and are not counted. */
enum hook {
	HOOK_SETUP,    /* before its first run */
	HOOK_PREPARE,  /* before each run */
	HOOK_CONCLUDE, /* after each run */
	HOOK_CLEANUP,  /* after its last run */
	HOOKS
};

/* Their options, as "--setup". */
extern const char *const hook_options[HOOKS];

struct parameter {
	const char *name;
	char *value[MOST_COMMANDS];
	size_t count;
};

#define MOST_PARAMETERS 16

/* What the command line says. Start from all zero. */
struct command_templates {
	struct texts commands, names, hook[HOOKS];
	struct parameter parameter[MOST_PARAMETERS];
	size_t parameter_count;
	bool shell;
};

struct command_line {
	char *text;   /* NULL for a hook that was not given */
	char **words; /* as from command_words() */
};

struct command {
	char *name; /* in reports and baselines */
	struct command_line line, hook[HOOKS];
};

/* Start from all zero. */
struct commands {
	struct command command[MOST_COMMANDS];
	size_t count;
};

/* These return 0, or EXIT_OWN after a message. */

/* @values has commas between them, and "\," within one. */
int templates_add_list(struct command_templates *templates, const char *name, const char *values);
int templates_add_scan(struct command_templates *templates, const char *name, const char *first,
		       const char *last, const char *step);
int commands_expand(struct commands *commands, const struct command_templates *templates);

void templates_free(struct command_templates *templates);
void commands_free(struct commands *commands);

#endif
