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

int pms_paranoid(pmustat_host *host)
{
	char text[16];

	if (pms_read_text(host->root_fd, "proc/sys/kernel/perf_event_paranoid", text,
			  sizeof(text)) <= 0)
		return PMS_PARANOID_UNKNOWN;
	return (int)strtol(text, NULL, 10);
}

bool pms_is_privileged(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, data) &&
	       ((data[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON)) ||
		(data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)));
}

/* Unknown flags are the first thing that the kernel checks, so only a filter answers otherwise. */
bool pms_seccomp_blocks(void)
{
	return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

bool pms_nmi_watchdog_is_on(pmustat_host *host)
{
	uint64_t on = 0;

	return !pms_read_u64(host->root_fd, "proc/sys/kernel/nmi_watchdog", &on) && on;
}

static bool mentions(pmustat_host *host, const char *path, const char *word)
{
	char text[256];

	return pms_read_text(host->root_fd, path, text, sizeof(text)) > 0 && strcasestr(text, word);
}

static bool is_guest(pmustat_host *host)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int eax, ebx, ecx, edx;

	/* CPUID.1:ECX[31] is reserved for hypervisors to set. */
	if (!host->sysroot)
		return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx >> 31;
#endif
	return pms_exists(host->root_fd, "sys/hypervisor/type") ||
	       mentions(host, "sys/firmware/devicetree/base/compatible", "virt") ||
	       mentions(host, "sys/class/dmi/id/product_name", "virtual") ||
	       mentions(host, "sys/class/dmi/id/sys_vendor", "qemu");
}

void pms_why_no_pmu(pmustat_host *host, const char **cause, const char **remedy)
{
	/* In a guest, each CPUID is a trip to the hypervisor. */
	if (!host->guest_known)
		host->guest = is_guest(host);
	host->guest_known = true;
	if (host->guest) {
		*cause = "this virtual machine has no PMU";
		*remedy = "have its hypervisor pass the PMU through, or use bare metal";
	} else {
		*cause = "the kernel found no hardware PMU";
		*remedy =
			"look for 'perf' and 'PMU' in dmesg; a guest needs the PMU passed through";
	}
}
