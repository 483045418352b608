// SPDX-License-Identifier: MIT
// Choosing between the two ways of counting cgroups.
#include "sources/cgroup/counters.h"
#include "sources/cgroup/methods.h"
#include "sources/cgroup/tree.h"

struct choice {
	const struct pms_cgroup_method *method;
	void *state;
};

int pms_bpf_suits(const struct pms_cgroup_mount *mount, pmustat_error *error)
{
	int ret = 0;

	if (!PMS_HAVE_BPF) {
		ret = pms_fail(error, -ENOTSUP, "this pmustat was built without BPF");
		pms_remedy(error, "build it with clang, bpftool and libbpf");
	} else if (mount->v1) {
		ret = pms_fail(error, -ENOTSUP, "BPF follows only cgroup2, and this is cgroup v1");
		pms_remedy(error, "boot with systemd.unified_cgroup_hierarchy=1");
	} else if (sizeof(long) < sizeof(uint64_t)) {
		ret = pms_fail(error, -ENOTSUP, "BPF is used only on 64-bit machines");
	}
	return ret;
}

/* Leaves @choice alone if that fails, or if there is nothing to count. */
static int try_method(const struct pms_cgroup_method *method, struct pms_scope *scope,
		      struct choice *choice, pmustat_error *error)
{
	struct pms_cgroup_counters *state = pms_arena_alloc(&scope->arena, 1, method->state_size);
	int ret;

	if (!state || pms_cgroup_counters_list(scope, state) < 0)
		return pms_no_memory(error);
	if (!state->count && !state->preemptions)
		return 0;
	ret = method->start(state, scope, error);
	if (ret < 0)
		method->close(state);
	else
		*choice = (struct choice){ method, state };
	return ret;
}

static int open_source(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct choice *choice = pms_arena_alloc(&scope->arena, 1, sizeof(*choice));
	pmustat_error no_bpf;
	int ret;

	if (!scope->cgroups)
		return 0;
	if (!choice)
		return pms_no_memory(error);
	ret = pms_bpf_suits(scope->cgroups->mount, &no_bpf);
#if PMS_HAVE_BPF
	if (!ret)
		ret = try_method(&pms_by_bpf_method, scope, choice, &no_bpf);
	/* What is too large for BPF would be far worse without it. */
	if (ret == -E2BIG || ret == -ENOMEM) {
		if (error)
			*error = no_bpf;
		return ret;
	}
#endif
	if (ret < 0) {
		pms_cgroup_refuse_preemptions(scope,
					      ret == -EPERM || ret == -EACCES ? PMUSTAT_DENIED
									      : PMUSTAT_UNSUPPORTED,
					      pms_reason_from(scope->host, &no_bpf));
		ret = try_method(&pms_by_perf_method, scope, choice, error);
	}
	if (choice->state)
		*state = choice;
	return ret;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	const struct choice *choice = state;

	return choice->method->read(choice->state, grid, error);
}

static int service_source(void *state, pmustat_error *error)
{
	const struct choice *choice = state;

	return choice->method->service(choice->state, error);
}

static void close_source(void *state)
{
	const struct choice *choice = state;

	choice->method->close(choice->state);
}

static bool claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return (event->kind == PMS_EVENT_PERF || event->kind == PMS_EVENT_PREEMPTIONS) &&
	       scope->cgroups;
}

const struct pms_source pms_cgroup_source = {
	.claims = claims,
	.open = open_source,
	.read = read_source,
	.service = service_source,
	.close = close_source,
};
