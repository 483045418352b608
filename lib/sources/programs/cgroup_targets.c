// SPDX-License-Identifier: MIT
/* The cgroups whose tasks slices.bpf.c counts, which may be removed and made again. */
#include <sys/stat.h>

#include "base/files.h"
#include "sources/cgroup/tree.h"
#include "sources/programs/by_switch.h"

int pms_slices_find_cgroups(struct pms_by_switch *method, pmustat_error *error)
{
	struct pms_scope *scope = method->programs->scope;
	struct pms_cgroup_node *root;
	int ret;

	if (scope->options.cgroup_patterns) {
		pms_error_set(error, -EINVAL, false, "rows of tasks take no patterns of cgroups");
		pms_remedy(error, "name each cgroup with -G");
		return -EINVAL;
	}
	ret = pms_cgroups_open(scope, error);
	/* They are only the target here, and no other source's rows. */
	method->cgroups = scope->cgroups;
	scope->cgroups = NULL;
	if (ret < 0)
		return ret;
	if (method->cgroups->mount->v1) {
		pms_error_set(error, -ENOTSUP, false, "rows of tasks need cgroup2, and this is v1");
		pms_remedy(error, "give the cgroup's processes with -p");
		return -ENOTSUP;
	}
	/* Nothing below them needs a watch. */
	method->cgroups->levels = 1;
	root = pms_cgroups_root(method->cgroups);
	root->levels = root->levels ? 1 : 0;
	for (size_t i = 0; i < method->cgroups->request_count; i++)
		method->config.cgroups += method->cgroups->request[i].top;
	method->cgroup_id =
		pms_arena_alloc(&scope->arena, method->config.cgroups, sizeof(*method->cgroup_id));
	return method->cgroup_id ? 0 : pms_no_memory(error);
}

static bool is_inside_another(const struct pms_cgroups *cgroups, uint64_t id)
{
	const struct pms_cgroup_node *node = pms_cgroups_find(cgroups, id);
	const struct pms_cgroup_node *parent = node ? pms_cgroups_parent(cgroups, node) : NULL;

	return parent && parent->inside;
}

static int give_cgroup(struct pms_by_switch *method, uint32_t index, int fd)
{
	uint32_t *id = &method->cgroup_id[index];
	struct stat status;
	int ret;

	if (fstat(fd, &status) < 0)
		return pms_errno();
	if (*id == (uint32_t)status.st_ino)
		return 0;
	if (*id) {
		method->cgroups->missed_top |= !is_inside_another(method->cgroups, status.st_ino);
		pms_bpf_delete(&method->bpf, PMS_MAP_TARGETS, *id);
	}
	ret = pms_bpf_put(&method->bpf, PMS_MAP_CGROUPS, index, fd)
		      ?: pms_bpf_put(&method->bpf, PMS_MAP_TARGETS, status.st_ino, 1);
	if (!ret)
		*id = status.st_ino;
	return ret;
}

static int give_cgroups(struct pms_by_switch *method)
{
	const struct pms_cgroups *cgroups = method->cgroups;
	int ret = 0;

	for (size_t i = 0, index = 0; !ret && i < cgroups->request_count; i++) {
		const char *directory = cgroups->request[i].directory;
		int fd;

		if (!cgroups->request[i].top)
			continue;
		fd = pms_open_dir(cgroups->mount_fd, *directory ? directory : ".");
		ret = fd < 0 ? fd : give_cgroup(method, index, fd);
		pms_close(fd);
		/* The kernel takes no cgroup that is being removed. */
		if ((ret == -ENOENT || ret == -EBADF) && method->cgroup_id[index])
			ret = 0;
		index++;
	}
	return ret;
}

int pms_slices_follow_cgroups(struct pms_by_switch *method, bool always, pmustat_error *error)
{
	const struct pms_cgroup *const *report;
	uint64_t generation;
	size_t count;
	int ret;

	if (!method->cgroups)
		return 0;
	generation = method->cgroups->generation;
	ret = pms_cgroups_report(method->cgroups, &report, &count, error);
	if (ret < 0 || (!always && generation == method->cgroups->generation))
		return ret;
	ret = give_cgroups(method);
	return ret < 0 ? pms_fail_system(error, ret, "cannot follow the cgroups") : 0;
}
