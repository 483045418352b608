/* SPDX-License-Identifier: MIT */
/* Where the cgroup hierarchies that can be counted are mounted, and what a name means in each. */
#ifndef LIB_SOURCES_CGROUP_MOUNT_H
#define LIB_SOURCES_CGROUP_MOUNT_H

#include "host/host.h"

struct pms_cgroup_mount {
	struct pms_cgroup_mount *next;
	const char *point;  /* an absolute path */
	const char *prefix; /* the cgroup that is mounted there; empty for the root */
	bool v1;	    /* the perf_event hierarchy of cgroup v1 */
	unsigned int rank;
};

/* The mounts, best first. -ENODEV if there is none. */
int pms_cgroup_mounts(pmustat_host *host, struct pms_arena *arena, struct pms_cgroup_mount **mounts,
		      pmustat_error *error);

/* The same from the text of mountinfo, which is cut up. Finding none is no error. */
int pms_cgroup_mounts_in(pmustat_host *host, struct pms_arena *arena, char *mountinfo,
			 struct pms_cgroup_mount **mounts);

/* The best mount of the cgroup v1 hierarchy that has @controller. -ENODEV if there is none. */
int pms_cgroup_v1_mount(pmustat_host *host, struct pms_arena *arena, const char *controller,
			const struct pms_cgroup_mount **mount);

/* Whether a cgroup2 directory may use @controller: 1, 0 or a transient failure. */
int pms_cgroup_has_controller(int directory_fd, const char *controller);

/* Returns a descriptor for the mount point, or -errno. */
int pms_cgroup_mount_open(pmustat_host *host, const struct pms_cgroup_mount *mount);

/* Turn a user's @name into a directory below @mount_fd, such as "a/b"; empty for the root. */
int pms_cgroup_resolve(const struct pms_cgroup_mount *mount, int mount_fd, struct pms_arena *arena,
		       const char *name, const char **directory, pmustat_error *error);

#endif
