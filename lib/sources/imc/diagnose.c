// SPDX-License-Identifier: MIT
/* Telling apart the reasons why the nest counters cannot be controlled. */
#include "sources/imc/diagnose.h"

#include <string.h>

#include "base/text.h"
#include "sources/imc/debugfs.h"

bool pms_imc_is_nest(const struct pms_pmu *pmu)
{
	return pmu && pms_starts_with(pmu->name, "nest_");
}

static int no_nest_pmus(pmustat_error *error)
{
	int ret = pms_fail(error, -ENODEV, "this machine has no nest PMUs");

	pms_remedy(error, "they need a bare-metal POWER9 or later whose IMC microcode has started");
	return ret;
}

static int locked_down(pmustat_error *error)
{
	int ret = pms_fail(error, -EPERM, "kernel lockdown forbids access to the IMC controls");

	pms_remedy(error, "boot without lockdown, which secure boot may turn on");
	return ret;
}

static bool is_locked_down(const pmustat_host *host)
{
	char text[128];

	return pms_read_text(host->root_fd, "sys/kernel/security/lockdown", text, sizeof(text)) >
		       0 &&
	       strchr(text, '[') && !strstr(text, "[none]");
}

static int stop_at_first(void *context, const char *name, unsigned char type)
{
	(void)context;
	(void)name;
	(void)type;
	return 1;
}

int pms_imc_diagnose(pmustat_host *host, int code, pmustat_error *error)
{
	struct pms_pmus *pmus;
	bool nest = false;
	int ret = pms_pmus(host, &pmus, error);

	if (ret < 0)
		return ret;
	for (size_t i = 0; i < pmus->count; i++)
		nest |= pms_imc_is_nest(&pmus->pmu[i]);
	/* Causes with no remedy come first. A tree with no PMUs at all may hold just the files. */
	if (!nest && (pmus->count || code == -ENOENT))
		return no_nest_pmus(error);
	if (is_locked_down(host))
		return locked_down(error);
	if (code != -ENOENT)
		return pms_imc_file_error(host, code, "list", PMS_IMC_DEBUGFS, error);
	if (pms_walk_dir(host->root_fd, PMS_IMC_DEBUGFS, stop_at_first, NULL) <= 0) {
		ret = pms_fail(error, -ENOENT, "debugfs is not mounted at %s/" PMS_IMC_DEBUGFS,
			       pms_imc_root(host));
		pms_remedy(error, "mount it: mount -t debugfs debugfs /" PMS_IMC_DEBUGFS);
		return ret;
	}
	ret = pms_fail(error, -ENOENT, "%s/" PMS_IMC_DEBUGFS " has no powerpc/imc/imc_cmd_N files",
		       pms_imc_root(host));
	pms_remedy(error, "use a kernel that offers the IMC controls in debugfs");
	return ret;
}

int pms_imc_file_error(const pmustat_host *host, int code, const char *action, const char *path,
		       pmustat_error *error)
{
	int ret;

	/* Nothing else makes debugfs itself answer EPERM. */
	if (code == -EPERM && !host->sysroot && pms_starts_with(path, PMS_IMC_DEBUGFS))
		return locked_down(error);
	ret = pms_fail_system(error, code, "cannot %s %s/%s", action, pms_imc_root(host), path);
	if (code == -EACCES)
		pms_remedy(error, "only root may use the IMC controls; try sudo");
	return ret;
}
