// SPDX-License-Identifier: MIT
/* Choosing the verb. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/fail.h"
#include "common/process.h"
#include "verbs.h"

static const char usage[] =
	"usage: pmustat [stat] [OPTIONS] [--] COMMAND...   count a command\n"
	"       pmustat [stat] [OPTIONS] -p PIDS | -a | -G CGROUP\n"
	"       pmustat list [--metrics] [GLOB]            what can be counted here\n"
	"       pmustat info [--capture FILE]              the PMUs, and what stands in the way\n"
	"       pmustat compare COMMAND COMMAND...         did a change help?\n"
	"       pmustat top                                cgroups, live\n"
	"       pmustat serve                              a Prometheus exporter\n"
	"       pmustat imc status|pause|resume|set|restore   POWER's nest counters\n"
	"       pmustat perf stat|list ...                 perf's flags and output, exactly\n"
	"       pmustat tables import PATH                 index vendors' event names\n"
	"\n"
	"`pmustat VERB --help` gives the options. To count a command that has a verb's name, put --\n"
	"before it.\n";

static int refuse_sampling(int argc, char **argv)
{
	(void)argc;
	(void)argv;
	return fail(
		"pmustat counts, and does not sample: use `perf record`, or see where the counts "
		"go with --function or --per-program");
}

static const struct {
	char name[8];
	int (*run)(int argc, char **argv);
} verbs[] = {
	{ "stat", verb_stat },	       { "list", verb_list },	    { "info", verb_info },
	{ "imc", verb_imc },	       { "tables", verb_tables },   { "top", verb_program },
	{ "serve", verb_program },     { "compare", verb_program }, { "perf", verb_perf },
	{ "record", refuse_sampling },
};

/* Options about the system may come before the verb, which is then moved to the front. */
static void bring_verb_forward(int argc, char **argv)
{
	int at = 1;

	while (at < argc && (!strncmp(argv[at], "--sysroot", 9) ||
			     !strncmp(argv[at], "--cpuid", 7) || !strncmp(argv[at], "--tables", 8)))
		at += strchr(argv[at], '=') ? 1 : 2;
	for (size_t i = 0; at < argc && i < sizeof(verbs) / sizeof(*verbs); i++) {
		char *word = argv[at];

		if (strcmp(word, verbs[i].name) != 0)
			continue;
		memmove(argv + 2, argv + 1, (at - 1) * sizeof(*argv));
		argv[1] = word;
		return;
	}
}

int main(int argc, char **argv)
{
	char version[64];

	reserve_stdio();
	if (!strcmp(program_invocation_short_name, "perf"))
		return verb_perf(argc, argv);
	if (argc < 2) {
		fputs(usage, stderr);
		return EXIT_OWN;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return print_text(usage);
	if (!strcmp(argv[1], "--version")) {
		snprintf(version, sizeof(version), "pmustat %s\n", pmustat_version());
		return print_text(version);
	}
	bring_verb_forward(argc, argv);
	for (size_t i = 0; i < sizeof(verbs) / sizeof(*verbs); i++)
		if (!strcmp(argv[1], verbs[i].name))
			return verbs[i].run(argc - 1, argv + 1);
	return verb_stat(argc, argv);
}
