// SPDX-License-Identifier: MIT
/*
 * Any bytes in a file of hwmon, DRM, /proc, tracefs or resctrl. The first is a letter, which says
 * which. Its events are listed and read, and read again once the file is as it was.
 */
#include <pmustat/pmustat.h>
#include <unistd.h>

#include "input.h"

#define CHIP "sys/class/hwmon/hwmon0/"
#define CPU "sys/devices/system/cpu/"
#define RESCTRL "sys/fs/resctrl/"
#define TRACING "sys/kernel/tracing/"

static const struct file {
	const char *path, *text;
	const char *events, *pattern; /* to count and to list; either may be NULL */
	bool plain;		      /* its one event is the number in it */
} files[] = {
	{ CHIP "temp1_input", "41500", "temp1", NULL, true },
	{ CHIP "energy1_input", "4000000", "energy1" },
	{ CHIP "power1_input", "90000000", "hwmon/energy-pkg/" },
	{ CHIP "power1_label", "CPU power", "power1,hwmon/energy-cores/", "hwmon" },
	{ CHIP "name", "apm_xgene", "temp1", "hwmon" },
	{ "proc/1/fdinfo/3",
	  "drm-driver:\ti915\ndrm-engine-render:\t9 ns\ndrm-resident-vram:\t1 KiB",
	  "drm-engine-render,drm_i915/drm-resident-vram/,drm-maxfreq-render,drm-total-cycles-rcs",
	  "drm" },
	{ "proc/stat", "cpu  1 1 1 1 1 1 1\ncpu0 1 1 1 1 1 1 1", "user_time,system_time" },
	{ "proc/cpuinfo", "model name : CPU @ 2.60GHz", "system_tsc_freq" },
	{ CPU "present", "0-3", "num_cpus" },
	{ CPU "cpu0/topology/thread_siblings_list", "0", "smt_on,num_cores,core_wide" },
	{ TRACING "available_events", "sched:sched_switch", NULL, "*" },
	{ TRACING "available_filter_functions", "vfs_read", NULL, "kprobe:*" },
	{ RESCTRL "mon_data/mon_L3_00/llc_occupancy", "4096", "llc_occupancy", NULL, true },
	{ RESCTRL "mon_data/mon_L3_00/mbm_total_bytes", "4096", "mbm_total_bytes" },
	{ RESCTRL "info/L3_MON/mon_features", "llc_occupancy\nmbm_total_bytes", "llc_occupancy" },
	{ RESCTRL "info/L3_MON/mbm_total_bytes_config", "0=0x7f", "mbm_total_bytes" },
	{ RESCTRL "mbm_L3_assignments", "mbm_total_bytes:0=e", "mbm_total_bytes" },
	{ RESCTRL "info/L3_MON/available_mbm_cntrs", "0=30", "mbm_total_bytes" },
	{ RESCTRL "info/L3_MON/mbm_assign_mode", "[mbm_event]\ndefault", "mbm_total_bytes" },
};

static const char *const fixed_files[][2] = {
	{ CPU "online", "0" },
	{ CPU "cpu0/cache/index0/level", "3" },
	{ CPU "cpu0/cache/index0/id", "0" },
	{ "sys/bus/event_source/devices/software/type", "1" },
	{ "sys/class/drm/card0/dev", "226:0" },
	{ "proc/1/fd/0", "" },
	{ TRACING "kprobe_events", "" },
	{ TRACING "events/sched/sched_switch/id", "300" },
	{ RESCTRL "info/L3_MON/num_rmids", "32" },
};

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static void put(const char *name, const void *data, size_t size)
{
	char path[256];

	snprintf(path, sizeof(path), "kernel/%s", name);
	write_file(path, data, size);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	setenv("PMUSTAT_TABLES", "", 1);
	for (size_t i = 0; i < COUNT(files); i++)
		put(files[i].path, files[i].text, strlen(files[i].text));
	for (size_t i = 0; i < COUNT(fixed_files); i++)
		put(fixed_files[i][0], fixed_files[i][1], strlen(fixed_files[i][1]));
	unlink("kernel/proc/1/fd/3");
	return symlink("/dev/dri/renderD128", "kernel/proc/1/fd/3");
}

static int check_entry(void *context, const struct pmustat_entry *entry)
{
	(void)context;
	return !entry->name;
}

/* A value that is not exact says why. @text, unless NULL, has the only number that one may show. */
static void read_meter(pmustat_meter *meter, const char *text)
{
	const pmustat_value *values;
	pmustat_snapshot *snapshot;

	if (pmustat_meter_read(meter, &snapshot, NULL) < 0)
		abort();
	values = pmustat_snapshot_values(snapshot, 0);
	for (size_t i = 0; i < pmustat_plan_event_count(pmustat_meter_plan(meter)); i++)
		if (values[i].status != PMUSTAT_EXACT
			    ? !values[i].reason
			    : text && values[i].count != strtoull(text, NULL, 10) &&
				      values[i].count != strtoull(text, NULL, 16))
			abort();
	pmustat_snapshot_free(snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct pmustat_host_options below = { .size = sizeof(below), .sysroot = "kernel" };
	const struct pmustat_meter_options cpus = { .size = sizeof(cpus),
						    .target = PMUSTAT_TARGET_CPUS };
	const struct file *file = size ? &files[(uint8_t)(data[0] - 'a') % COUNT(files)] : NULL;
	char *text = size ? strndup((const char *)data + 1, size - 1) : NULL;
	pmustat_meter *meter = NULL;
	pmustat_host *host;
	pmustat_plan *plan;

	if (!text)
		return 0;
	put(file->path, data + 1, size - 1);
	if (pmustat_host_open(&below, &host, NULL) < 0 ||
	    pmustat_plan_new(host, NULL, &plan, NULL) < 0 ||
	    (file->pattern && pmustat_host_events(host, file->pattern, check_entry, NULL, NULL)))
		abort();
	if (file->events && !pmustat_plan_add_events(plan, file->events, NULL) &&
	    !pmustat_meter_open(plan, &cpus, &meter, NULL))
		read_meter(meter, file->plain ? text : NULL);
	put(file->path, file->text, strlen(file->text));
	if (meter)
		read_meter(meter, file->plain ? file->text : NULL);
	pmustat_close(meter);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	free(text);
	return 0;
}
