// SPDX-License-Identifier: MIT
/* The accounts of processes, threads and programs, and their rows. */
#include "sources/programs/ledger.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_pids(const void *a, const void *b)
{
	return ((const struct pms_account *)a)->pid - ((const struct pms_account *)b)->pid;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct pms_account *)a)->name, ((const struct pms_account *)b)->name);
}

static bool is_by(const struct pms_ledger *ledger, enum pmustat_split split)
{
	return ledger->scope->options.split == split;
}

static struct pms_account *new_account(struct pms_ledger *ledger, struct pms_accounts *list,
				       const char *name)
{
	struct pms_account *account =
		calloc(1, sizeof(*account) + ledger->counters * sizeof(*account->count));

	ledger->no_memory |= !account;
	if (!account)
		return NULL;
	snprintf(account->name, sizeof(account->name), "%s", name);
	account->serial = ++ledger->serial;
	if (list)
		TAILQ_INSERT_TAIL(list, account, link);
	return account;
}

int pms_ledger_init(struct pms_ledger *ledger, struct pms_scope *scope, size_t counters)
{
	*ledger = (struct pms_ledger){ .scope = scope, .counters = counters };
	TAILQ_INIT(&ledger->accounts);
	TAILQ_INIT(&ledger->programs);
	ledger->unattributed = new_account(ledger, NULL, "(unattributed)");
	if (!ledger->unattributed)
		return -ENOMEM;
	ledger->unattributed->pid = ledger->unattributed->ppid = -1;
	return 0;
}

void pms_ledger_free(struct pms_ledger *ledger)
{
	struct pms_account *next;

	tdestroy(ledger->by_pid, pms_free_nothing);
	tdestroy(ledger->by_name, pms_free_nothing);
	if (ledger->scope)
		TAILQ_CONCAT(&ledger->accounts, &ledger->programs, link);
	for (struct pms_account *account = TAILQ_FIRST(&ledger->accounts); account;
	     account = next) {
		next = TAILQ_NEXT(account, link);
		free(account);
	}
	free(ledger->unattributed);
	free(ledger->row);
	free(ledger->free_index);
}

struct pms_account *pms_ledger_begin(struct pms_ledger *ledger, const struct pms_birth *birth)
{
	struct pms_account *account, key = { .pid = birth->pid };
	struct pms_account **known = tfind(&key, &ledger->by_pid, compare_pids);

	/* The last process with this pid may still be waiting for its counts. */
	if (known && !(birth->forked && birth->tid == birth->pid)) {
		(*known)->tasks++;
		return *known;
	}
	account = new_account(ledger, &ledger->accounts, birth->name);
	if (!account)
		return NULL;
	account->pid = birth->pid;
	account->ppid = birth->ppid;
	account->tid = birth->tid;
	account->born_ns = birth->time_ns;
	account->tasks = 1;
	if (known)
		*known = account;
	else if (!is_by(ledger, PMUSTAT_SPLIT_THREAD) &&
		 !tsearch(account, &ledger->by_pid, compare_pids))
		ledger->no_memory = true;
	return account;
}

void pms_account_name(struct pms_account *account, const char *comm, const char *path)
{
	char name[PMS_COMM_SIZE];
	const char *slash = path ? strrchr(path, '/') : NULL, *file = slash ? slash + 1 : path;

	snprintf(name, sizeof(name), "%.*s", PMS_COMM_SIZE - 1, comm);
	if (!file || strlen(name) < PMS_COMM_SIZE - 1 || strncmp(file, name, strlen(name)) != 0)
		file = *name ? name : "(unnamed)";
	snprintf(account->name, sizeof(account->name), "%s", file);
}

static uint64_t advance(uint64_t *given, uint64_t total)
{
	uint64_t more = total > *given ? total - *given : 0;

	*given += more;
	return more;
}

void pms_reading_advance(struct pms_reading *sum, struct pms_reading *given,
			 const struct pms_reading *total)
{
	sum->raw += advance(&given->raw, total->raw);
	sum->enabled_ns += advance(&given->enabled_ns, total->enabled_ns);
	sum->running_ns += advance(&given->running_ns, total->running_ns);
}

/* One whose counts went elsewhere may have. It needs a row too, or a later sum would be exact. */
static bool has_run(const struct pms_ledger *ledger, const struct pms_account *account)
{
	for (size_t i = 0; i < ledger->counters; i++)
		if (account->count[i].enabled_ns || account->count[i].raw)
			return true;
	return account->falls_short;
}

static struct pms_account *program_of(struct pms_ledger *ledger, const struct pms_account *process)
{
	struct pms_account **known = tfind(process, &ledger->by_name, compare_names), *program;

	if (known)
		return *known;
	program = new_account(ledger, &ledger->programs, process->name);
	if (program && !tsearch(program, &ledger->by_name, compare_names))
		ledger->no_memory = true;
	return program;
}

static bool has_own_row(const struct pms_ledger *ledger, const struct pms_account *account)
{
	return !is_by(ledger, PMUSTAT_SPLIT_PROGRAM) && (*account->name || account->index);
}

/* Move the counts of an account that has no row to the row that stands for it. */
static void pass_on(struct pms_ledger *ledger, struct pms_account *account)
{
	struct pms_account *into;

	if (!has_run(ledger, account))
		return;
	into = *account->name ? program_of(ledger, account) : ledger->unattributed;
	if (!into)
		return;
	for (size_t i = 0; i < ledger->counters; i++)
		pms_reading_add(&into->count[i], &account->count[i]);
	memset(account->count, 0, ledger->counters * sizeof(*account->count));
	into->falls_short |= account->falls_short && into != ledger->unattributed;
	into->processes += account->pid && account->counted_in != into;
	account->counted_in = into;
}

static void forget(struct pms_ledger *ledger, struct pms_account *account)
{
	if (account->index)
		pms_append(ledger->free_index, ledger->free_count, ledger->free_capacity,
			   account->index);
	TAILQ_REMOVE(&ledger->accounts, account, link);
	free(account);
}

void pms_ledger_end(struct pms_ledger *ledger, struct pms_account *account)
{
	struct pms_account **known;

	if (--account->tasks)
		return;
	known = tfind(account, &ledger->by_pid, compare_pids);
	if (known && *known == account)
		tdelete(account, &ledger->by_pid, compare_pids);
	if (has_own_row(ledger, account))
		return;
	pass_on(ledger, account);
	forget(ledger, account);
}

/* Totals keep their rows, so that they go on adding up. */
static bool is_over(const struct pms_ledger *ledger, const struct pms_account *account)
{
	return !account->tasks && !(account->index && ledger->scope->options.cumulative);
}

static void add_row(struct pms_ledger *ledger, struct pms_account *account)
{
	if (pms_append(ledger->row, ledger->row_count, ledger->row_capacity, account) < 0)
		ledger->no_memory = true;
	else if (!account->index)
		account->index = ledger->free_count ? ledger->free_index[--ledger->free_count]
						    : ++ledger->indexes;
}

static int older_first(const void *left, const void *right)
{
	const struct pms_account *a = *(struct pms_account *const *)left;
	const struct pms_account *b = *(struct pms_account *const *)right;

	return PMS_ORDER(a->born_ns, b->born_ns) ?: PMS_ORDER(a->serial, b->serial);
}

/* An account has a row from when it first ran. */
static void choose_rows(struct pms_ledger *ledger, bool always)
{
	struct pms_account *account;

	ledger->row_count = 0;
	TAILQ_FOREACH(account, &ledger->accounts, link)
	if (!has_own_row(ledger, account))
		pass_on(ledger, account);
	else if (account->index || has_run(ledger, account))
		add_row(ledger, account);
	TAILQ_FOREACH(account, &ledger->programs, link)
	if (account->index || has_run(ledger, account))
		add_row(ledger, account);
	if (ledger->row_count)
		qsort(ledger->row, ledger->row_count, sizeof(struct pms_account *), older_first);
	account = ledger->unattributed;
	if (always || has_run(ledger, account) ||
	    (ledger->scope->options.cumulative && account->index))
		add_row(ledger, account);
}

int pms_ledger_list(struct pms_ledger *ledger, bool always)
{
	enum pmustat_row_kind kind = is_by(ledger, PMUSTAT_SPLIT_PROGRAM)   ? PMUSTAT_ROW_PROGRAM
				     : is_by(ledger, PMUSTAT_SPLIT_PROCESS) ? PMUSTAT_ROW_PROCESS
									    : PMUSTAT_ROW_THREAD;
	struct pms_subject *subject;

	choose_rows(ledger, always);
	/* An idle target is an exact 0, which needs a row. */
	if (!ledger->row_count)
		add_row(ledger, ledger->unattributed);
	subject = pms_scope_list(ledger->scope, kind, ledger->row_count);
	if (!subject || ledger->no_memory)
		return -ENOMEM;
	for (size_t i = 0; i < ledger->row_count; i++) {
		const struct pms_account *account = ledger->row[i];
		bool unattributed = account == ledger->unattributed;

		subject[i] = (struct pms_subject){
			.key = account->serial << 32 | (uint32_t)account->tid,
			.label = account->name,
			.label_length = strlen(account->name),
			.index = account->index - 1,
			.parent = PMUSTAT_NO_ROW,
			.removed = kind != PMUSTAT_ROW_PROGRAM && !unattributed &&
				   is_over(ledger, account),
			.unattributed = unattributed,
			.pid = account->pid,
			.ppid = account->ppid,
			.processes = account->processes,
		};
	}
	return 0;
}

void pms_ledger_clear(struct pms_ledger *ledger)
{
	struct pms_account *account, *next;

	for (size_t i = 0; i < ledger->row_count; i++) {
		account = ledger->row[i];
		memset(account->count, 0, ledger->counters * sizeof(*account->count));
	}
	ledger->row_count = 0;
	TAILQ_FOREACH(account, &ledger->programs, link)
	account->falls_short = false;
	for (account = TAILQ_FIRST(&ledger->accounts); account; account = next) {
		next = TAILQ_NEXT(account, link);
		account->falls_short = false;
		if (is_over(ledger, account))
			forget(ledger, account);
	}
}
