// SPDX-License-Identifier: MIT
/* The settings that decide what may be counted. */
#include "host/policy.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#ifndef CAP_PERFMON
#define CAP_PERFMON 38 /* Linux 5.8 */
#endif

int pms_paranoid(pmustat_host *host, int *level)
{
	char text[16];
	int ret = pms_read_text(host->root_fd, "proc/sys/kernel/perf_event_paranoid", text,
				sizeof(text));

	*level = ret > 0 ? (int)strtol(text, NULL, 10) : PMS_PARANOID_UNKNOWN;
	return pms_transient(ret);
}

bool pms_is_privileged(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, data) &&
	       ((data[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON)) ||
		(data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)));
}

/* The kernel rejects unknown flags first, with EINVAL; any other error comes from a filter. */
bool pms_seccomp_blocks(void)
{
	return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

int pms_nmi_watchdog_is_on(pmustat_host *host)
{
	uint64_t on;
	int ret = pms_read_u64(host->root_fd, "proc/sys/kernel/nmi_watchdog", &on);

	return ret < 0 ? pms_transient(ret) : on != 0;
}

int pms_read_mediation(pmustat_host *host)
{
	static const char *const paths[] = { "sys/module/kvm_intel/parameters/enable_mediated_pmu",
					     "sys/module/kvm_amd/parameters/enable_mediated_pmu" };

	for (size_t i = 0; !host->mediated_known && i < PMS_COUNT(paths); i++) {
		char text[8];
		int ret = pms_read_text(host->root_fd, paths[i], text, sizeof(text));

		if (pms_transient(ret))
			return ret;
		host->mediated |= ret > 0 && *text == 'Y';
	}
	host->mediated_known = true;
	return 0;
}

/* Returns 1, 0 or a transient failure. */
static int is_guest(pmustat_host *host)
{
	static const char *const signs[][2] = {
		{ "sys/hypervisor/type", "" },
		{ "sys/firmware/devicetree/base/compatible", "virt" },
		{ "sys/class/dmi/id/product_name", "virtual" },
		{ "sys/class/dmi/id/sys_vendor", "qemu" },
	};
	char text[256];
	int ret = 0;
#if defined(__x86_64__) || defined(__i386__)
	unsigned int eax, ebx, ecx, edx;

	/* CPUID.1:ECX[31] is reserved for hypervisors to set. */
	if (!host->sysroot)
		return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx >> 31;
#endif
	for (size_t i = 0; !ret && i < PMS_COUNT(signs); i++) {
		ret = pms_read_text(host->root_fd, signs[i][0], text, sizeof(text));
		ret = ret < 0 ? pms_transient(ret) : strcasestr(text, signs[i][1]) != NULL;
	}
	return ret;
}

void pms_why_no_pmu(pmustat_host *host, const char **cause, const char **remedy)
{
	/* In a guest, each CPUID is a trip to the hypervisor. */
	if (!host->guest_known) {
		int ret = is_guest(host);

		host->guest = ret > 0;
		host->guest_known = ret >= 0;
	}
	if (host->guest) {
		*cause = "this virtual machine has no PMU";
		*remedy =
			"have its hypervisor pass the PMU through, use bare metal, or try --simulate";
	} else {
		*cause = "the kernel found no hardware PMU";
		*remedy =
			"look for 'perf' and 'PMU' in dmesg; a guest needs the PMU passed through; or try --simulate";
	}
}
