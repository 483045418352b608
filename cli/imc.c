// SPDX-License-Identifier: MIT
/* pmustat imc: show and change the run mode of POWER's nest counters. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/json.h"
#include "common/layout.h"
#include "common/request.h"
#include "verbs.h"

#define ACTIONS "status, pause, resume, set MODE or restore"

enum action {
	STATUS,
	PAUSE,
	RESUME,
	SET,
	RESTORE,
	ACTION_COUNT
};

struct job {
	struct request request;
	enum action action;
	unsigned int mode;
	char *chips;
	bool json, help, has_heading;
	struct out out;
};

static const char help[] =
	"usage: pmustat imc [status | pause | resume | set MODE | restore] [OPTION...]\n"
	"\n"
	"Show or change the state of the nest counters of POWER9 and later. Needs root.\n"
	"\n"
	"  status                   show each chip's mode, and whether it runs\n"
	"  pause, resume            stop or start the collection of counts\n"
	"  set MODE                 pause, switch mode, and resume if it was running\n"
	"  restore                  undo every pause, resume and set\n"
	"\n"
	"MODE is production, powerbus, memory, pcie, capp, npu1 or npu2, or 0 to 6 in that order.\n"
	"To switch for one measurement only, use `pmustat stat --imc-mode MODE`.\n"
	"\n"
	"      --chip N             only this chip; may be a list, or repeated\n"
	"  -j, --json               one JSON object per chip\n"
	"      --sysroot DIR        use sys and run below DIR\n"
	"  -h, --help               show this help\n";

static int add_chips(void *state, int unused)
{
	struct job *job = state;
	char *joined;

	(void)unused;
	if (asprintf(&joined, "%s%s%s", job->chips ?: "", job->chips ? "," : "", optarg) < 0)
		return fail("out of memory");
	free(job->chips);
	job->chips = joined;
	return 0;
}

#define OPTIONS_OF struct job
static const struct verb_option options[] = {
	{ "chip", 0, CALLS(required_argument, add_chips, 0) },
	{ "json", 'j', SETS(json) },
	{ "help", 'h', SETS(help) },
	SHARED(system),
	END_OF_OPTIONS,
};

static int parse_action(struct job *job, char **words)
{
	static const char *const names[ACTION_COUNT] = { "status", "pause", "resume", "set",
							 "restore" };
	pmustat_error error;

	if (!*words)
		return 0;
	while (job->action < ACTION_COUNT && strcasecmp(*words, names[job->action]) != 0)
		job->action++;
	if (job->action == ACTION_COUNT)
		return fail("imc has no action '%s'; choose " ACTIONS, *words);
	if (job->action == SET && pmustat_imc_mode_parse(*++words, &job->mode, &error) < 0) {
		if (!*words)
			snprintf(error.message, sizeof(error.message), "imc set needs a mode");
		return fail_with(&error, NULL);
	}
	if (*++words)
		return fail("imc %s does not take '%s'; name a chip with --chip N",
			    names[job->action], *words);
	return 0;
}

static int print_json(void *context, const struct pmustat_imc_chip *chip)
{
	struct json json = json_begin_line(&((struct job *)context)->out);

	json_u64(&json, "chip", chip->id);
	json_string(&json, "mode", chip->mode_name);
	json_u64(&json, "mode-number", chip->mode);
	json_u64(&json, "command", chip->command);
	json_string(&json, "state", chip->state);
	json_string(&json, "status", chip->confirmed ? "confirmed" : "requested");
	json_string(&json, "microcode", chip->microcode);
	json_bool(&json, "restorable", chip->restorable);
	json_bool(&json, "recovered", chip->recovered);
	json_u64_or_null(&json, "holder", chip->holder, chip->holder);
	json_end_line(&json);
	return 0;
}

static void print_line(struct out *out, const char *chip, const char *mode, const char *engine)
{
	struct layout_column columns[] = { { 0, 4, true }, { 2, 10, false }, { 2, 0, false } };
	struct layout layout = { .out = out };

	layout_cell(&layout, &columns[0], chip);
	layout_cell(&layout, &columns[1], mode);
	layout_cell(&layout, &columns[2], engine);
	layout_end_line(&layout);
}

static int print_row(void *context, const struct pmustat_imc_chip *chip)
{
	struct job *job = context;
	char id[NUMBER_SIZE];

	if (!job->has_heading)
		print_line(&job->out, "chip", "mode", "engine");
	job->has_heading = true;
	format_u64(id, chip->id);
	print_line(&job->out, id, chip->mode_name, chip->summary);
	return 0;
}

static int act(const struct job *job, pmustat_imc *imc, pmustat_error *error)
{
	switch (job->action) {
	case PAUSE:
		return pmustat_imc_pause(imc, error);
	case RESUME:
		return pmustat_imc_resume(imc, error);
	case SET:
		return pmustat_imc_set(imc, job->mode, error);
	case RESTORE:
		return pmustat_imc_restore(imc, error);
	default:
		return 0;
	}
}

static int run(struct job *job)
{
	pmustat_imc *imc = NULL;
	pmustat_error error;
	sigset_t all, before;
	int ret, status;

	if (request_open_host(&job->request))
		return EXIT_OWN;
	/* A signal takes effect once the chips are in a consistent state. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	ret = pmustat_imc_open(job->request.host, job->chips, &imc, &error);
	if (!ret)
		ret = act(job, imc, &error);
	if (!ret)
		ret = pmustat_imc_status(imc, job->json ? print_json : print_row, job, &error);
	pmustat_imc_close(imc);
	sigprocmask(SIG_SETMASK, &before, NULL);
	status = finish_output(&job->out, "standard output");
	return ret < 0 ? fail_with(&error, NULL) : status;
}

int verb_imc(int argc, char **argv)
{
	struct job job = { .action = STATUS };
	int status = parse_options("imc", options, &job, argc, argv);

	out_init(&job.out, STDOUT_FILENO);
	if (!status)
		status = job.help ? print_text(help) : parse_action(&job, argv + optind) ?: run(&job);
	free(job.chips);
	request_free(&job.request);
	return status;
}
