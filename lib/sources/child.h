/* SPDX-License-Identifier: MIT */
/* A command's process, from its fork to its exec. */
#ifndef LIB_SOURCES_CHILD_H
#define LIB_SOURCES_CHILD_H

#include "sources/command.h"

#define PMS_CHILD_FAILED 127

/* What it says just before its exec, and again if that fails. */
struct pms_child_report {
	uint64_t time_ns;
	int64_t code; /* an errno, or 0 */
	struct pms_usage usage;
};

/* Whether it can run in its parent's memory. */
bool pms_child_may_share_memory(void);

/* What it needs for a command of @argc words. A multiple of 16. */
size_t pms_child_stack_size(size_t argc);

/* The number of @words, which end with NULL; and their size, each with its NUL. */
size_t pms_child_count(char *const *words);
size_t pms_child_text_size(const char *const *words);

/* Point @word at each of @count strings that follow one another. Returns the end of @word. */
char **pms_child_split(char *text, size_t count, char **word);

/* Wait on @go_fd for the release, and exec. If it returns, that is the exit status. */
int pms_child_main(const struct pmustat_command_options *options, int go_fd, int report_fd);

#endif
