/* SPDX-License-Identifier: MIT */
/* Names from the kubelet's two folders of logs. They are only listed: no log is opened. */
#ifndef CLI_COMMON_KUBELET_H
#define CLI_COMMON_KUBELET_H

#include "common/names.h"

/* Start from all zero, and set the root. The folders are listed once, by the first kubelet_name().
 */
struct kubelet {
	const char *root;
	bool listed;
	struct listing {
		struct dirent **entry;
		int count; /* negative if the folder cannot be read */
	} pods, containers;
};

/* Fill in the names that @workload lacks. Returns 0, 1 if its own may yet come, or -errno. */
int kubelet_name(struct kubelet *kubelet, struct workload *workload);

bool kubelet_has_container(const struct kubelet *kubelet, const char *id);

void kubelet_free(struct kubelet *kubelet);

#endif
