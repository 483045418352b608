/* SPDX-License-Identifier: MIT */
/* What Docker, Podman, containerd and CRI-O have on file about a container. */
#ifndef CLI_COMMON_ENGINES_H
#define CLI_COMMON_ENGINES_H

#include <stdbool.h>

/* Start from all zero, and set the root. */
struct engines {
	const char *root;
	bool podman_read;
	struct json_object *podman[2]; /* its lists of all containers */
};

/* Unless it is set already, set *@name to a copy of the name, if there is one. Returns 0 or
 * -ENOMEM. */
int engines_name(struct engines *engines, const char *id, char **name);

bool engines_is_sandbox(const struct engines *engines, const char *id);

void engines_free(struct engines *engines);

#endif
