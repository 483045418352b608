// SPDX-License-Identifier: MIT
/* A host's life, and the reasons that it keeps. */
#include "host/host.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/pmu.h"
#include "host/tracefs.h"

struct pms_reason {
	struct pms_reason *next;
	char text[];
};

const char *pmustat_version(void)
{
	return PMUSTAT_VERSION;
}

static bool keep(pmustat_host *host, const char **to, const char *text)
{
	*to = text ? pms_arena_strdup(&host->arena, text) : NULL;
	return *to || !text;
}

int pmustat_host_open(const struct pmustat_host_options *options, pmustat_host **result,
		      pmustat_error *error)
{
	struct pmustat_host_options given;
	pmustat_host *host;
	const char *root;
	int ret = pms_options_copy(&given, sizeof(given), options, error);

	if (ret < 0)
		return ret;
	host = calloc(1, sizeof(*host));
	if (!host)
		return pms_no_memory(error);
	host->reason_arena.next = (char *)host->reason_room;
	host->reason_arena.left = sizeof(host->reason_room);
	root = given.sysroot ? given.sysroot : "/";
	host->root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (host->root_fd < 0) {
		ret = pms_fail_system(error, pms_errno(), "cannot open the system root '%s'", root);
		if (given.sysroot)
			pms_remedy(error,
				   "name a directory that holds sys/, such as an unpacked capture");
	} else if (!keep(host, &host->sysroot, given.sysroot) ||
		   !keep(host, &host->cpuid, given.cpuid) ||
		   !keep(host, &host->tables_dir, given.tables)) {
		ret = pms_no_memory(error);
	}
	if (ret < 0) {
		pmustat_host_close(host);
		return ret;
	}
	*result = host;
	return 0;
}

void pmustat_host_close(pmustat_host *host)
{
	if (!host)
		return;
	if (host->binaries)
		host->close_binaries(host);
	if (host->program)
		host->close_program(host);
	if (host->tables)
		host->close_tables(host->tables);
	if (host->pmus)
		pms_close(host->pmus->dir_fd);
	if (host->probes)
		host->close_probes(host);
	if (host->tracefs)
		pms_close(host->tracefs->events_fd);
	pms_close(host->root_fd);
	pms_arena_free(&host->reason_arena);
	pms_arena_free(&host->arena);
	free(host);
}

const char *pms_reason(pmustat_host *host, const char *format, ...)
{
	va_list arguments;
	struct pms_reason **link;
	uint32_t hash = 0;
	char text[1024];
	size_t length;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (length = 0; text[length]; length++)
		hash = hash * 31 + (unsigned char)text[length];
	for (link = &host->reasons[hash % PMS_COUNT(host->reasons)]; *link; link = &(*link)->next)
		if (!strcmp((*link)->text, text))
			return (*link)->text;
	*link = pms_arena_alloc(&host->reason_arena, 1, sizeof(**link) + length + 1);
	return *link ? memcpy((*link)->text, text, length)
		     : "the reason was lost when memory ran out";
}

const char *pms_reason_from(pmustat_host *host, const pmustat_error *error)
{
	return pms_reason(host, "%s%s%s", error->message, error->remedy[0] ? "; " : "",
			  error->remedy);
}
