/* SPDX-License-Identifier: MIT */
/* What a cgroup's path reveals about the work in it. */
#ifndef CLI_COMMON_IDENTITY_H
#define CLI_COMMON_IDENTITY_H

/* Each text is empty if the path does not reveal it. Where they nest, the innermost is given. */
struct identity {
	char unit[256];
	char pod_uid[37];
	char container_id[65];
	/*
	 * "container", "pod" or "unit" if the cgroup is one itself, and lies in no other of that
	 * kind; so the totals of one kind can always be added up. Otherwise NULL.
	 */
	const char *kind;
	unsigned int depth; /* 0 for the root */
};

void identify(const char *path, struct identity *identity);

#endif
