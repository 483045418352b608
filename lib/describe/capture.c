// SPDX-License-Identifier: MIT
/* Saving the system files that pmustat reads, as an archive. */
#include "host/pmu.h"

#if PMS_HAVE_ARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/lazy.h"
#include "base/text.h"
#include "host/tracefs.h"

/* clang-format off */
#define ARCHIVE_CALLS(X) \
	X(archive_write_new) X(archive_write_set_format_filter_by_ext_def) \
	X(archive_write_open_filename) X(archive_write_header) X(archive_write_data) \
	X(archive_write_close) X(archive_write_free) X(archive_errno) X(archive_entry_new) \
	X(archive_entry_free) X(archive_entry_set_pathname) X(archive_entry_set_mode) \
	X(archive_entry_set_size) X(archive_entry_set_mtime)
/* clang-format on */

#define FILE_LIMIT (16 << 20)
#define CPU "sys/devices/system/cpu/"

/* They describe the machine. None holds a host name, a serial number or anything about tasks. */
static const char *const patterns[] = {
	PMS_PMU_DIR "/*/type",
	PMS_PMU_DIR "/*/cpus",
	PMS_PMU_DIR "/*/cpumask",
	PMS_PMU_DIR "/*/associated_cpus",
	PMS_PMU_DIR "/*/alias",
	PMS_PMU_DIR "/*/identifier",
	PMS_PMU_DIR "/hv_24x7/interface/sockets",
	PMS_PMU_DIR "/hv_24x7/interface/coresperchip",
	PMS_PMU_DIR "/hv_24x7/event_descs/*",
	PMS_PMU_DIR "/*/format/*",
	PMS_PMU_DIR "/*/events/*",
	PMS_PMU_DIR "/*/caps/*",
	CPU "online",
	CPU "possible",
	CPU "present",
	CPU "smt/active",
	CPU "cpu[0-9]*/topology/*_id",
	CPU "cpu[0-9]*/topology/*_list",
	CPU "cpu[0-9]*/cache/index*/level",
	CPU "cpu[0-9]*/cache/index*/id",
	CPU "cpu[0-9]*/cache/index*/shared_cpu_list",
	CPU "cpu[0-9]*/regs/identification/midr_el1",
	"sys/devices/system/node/node*/cpulist",
	"sys/hypervisor/type",
	"sys/module/kvm_*/parameters/enable_mediated_pmu",
	"sys/class/dmi/id/sys_vendor",
	"sys/fs/resctrl/info/L3_MON/*",
	"sys/fs/resctrl/mon_data/*/*",
	"sys/kernel/debug/powerpc/imc/*",
	"proc/cpuinfo",
	"proc/service_levels",
	"proc/sys/kernel/osrelease",
	"proc/sys/kernel/nmi_watchdog",
	"proc/sys/kernel/perf_*",
};

struct capture {
	struct {
		ARCHIVE_CALLS(PMS_LAZY_FIELD)
	} call;
	struct archive *archive;
	struct archive_entry *entry;
	struct pms_arena arena;
	int dir_fd;
	char path[PATH_MAX]; /* in the archive */
	size_t skipped;	     /* of the path, for the one that is relative to dir_fd */
};

static int failure(const struct capture *capture)
{
	int code = capture->call.archive_errno(capture->archive);

	return code > 0 ? -code : -EIO;
}

/* What is not there, or not for this user to read, is left out. */
static int add_file(struct capture *capture)
{
	size_t length;
	char *data;
	int ret = pms_read_file(capture->dir_fd, capture->path + capture->skipped, FILE_LIMIT,
				&data, &length);

	if (ret < 0)
		return pms_transient(ret);
	capture->call.archive_entry_set_pathname(capture->entry, capture->path);
	capture->call.archive_entry_set_size(capture->entry, (la_int64_t)length);
	if (capture->call.archive_write_header(capture->archive, capture->entry) < ARCHIVE_WARN ||
	    capture->call.archive_write_data(capture->archive, data, length) != (la_ssize_t)length)
		ret = failure(capture);
	free(data);
	return ret;
}

/* Add what matches @pattern below the first @length bytes of the path. */
static int add_matches(struct capture *capture, size_t length, const char *pattern)
{
	int step = (int)strcspn(pattern, "/"), ret = 0;
	char part[NAME_MAX + 1];
	const char *only = part;
	struct pms_names names = { .name = &only, .count = 1 };

	snprintf(part, sizeof(part), "%.*s", step, pattern);
	snprintf(capture->path + length, sizeof(capture->path) - length, ".");
	if (pms_is_glob(part))
		ret = pms_transient(pms_list_dir(&capture->arena, capture->dir_fd,
						 capture->path + capture->skipped, &names));
	for (size_t i = 0; !ret && i < names.count; i++) {
		size_t end =
			length + snprintf(capture->path + length, sizeof(capture->path) - length,
					  "%s%s", names.name[i], pattern[step] ? "/" : "");

		if (!fnmatch(part, names.name[i], 0))
			ret = pattern[step] ? add_matches(capture, end, pattern + step + 1)
					    : add_file(capture);
	}
	return ret;
}

static int write_archive(pmustat_host *host, struct capture *capture, const char *path)
{
	int ret = 0;

	if (capture->call.archive_write_set_format_filter_by_ext_def(capture->archive, path,
								     ".tar") < ARCHIVE_WARN ||
	    capture->call.archive_write_open_filename(capture->archive, path) < ARCHIVE_WARN)
		return failure(capture);
	capture->call.archive_entry_set_mode(capture->entry, AE_IFREG | 0644);
	capture->call.archive_entry_set_mtime(capture->entry, time(NULL), 0);
	capture->dir_fd = host->root_fd;
	for (size_t i = 0; !ret && i < PMS_COUNT(patterns); i++)
		ret = add_matches(capture, 0, patterns[i]);
	capture->dir_fd = pms_tracefs(host);
	capture->skipped =
		snprintf(capture->path, sizeof(capture->path), "sys/kernel/tracing/events/");
	if (!ret)
		ret = capture->dir_fd < 0 ? pms_transient(capture->dir_fd)
					  : add_matches(capture, capture->skipped, "*/*/id");
	if (!ret && capture->call.archive_write_close(capture->archive) < ARCHIVE_WARN)
		ret = failure(capture);
	return ret;
}

int pmustat_host_capture(pmustat_host *host, const char *path, pmustat_error *error)
{
	struct capture capture = { 0 };
	int ret = pms_lazy_load("libarchive.so.13", "libarchive13", ARCHIVE_CALLS(PMS_LAZY_NAME),
				&capture.call, error);

	if (ret < 0)
		return ret;
	capture.archive = capture.call.archive_write_new();
	capture.entry = capture.call.archive_entry_new();
	ret = capture.archive && capture.entry ? write_archive(host, &capture, path) : -ENOMEM;
	capture.call.archive_entry_free(capture.entry);
	/* After a failed write, freeing alone would leave the file open. */
	if (ret < 0 && capture.archive)
		capture.call.archive_write_close(capture.archive);
	capture.call.archive_write_free(capture.archive);
	pms_arena_free(&capture.arena);
	return ret < 0 ? pms_fail_system(error, ret, "cannot write '%s'", path) : 0;
}

#else

int pmustat_host_capture(pmustat_host *host, const char *path, pmustat_error *error)
{
	(void)host;
	pms_error_set(error, -ENOTSUP, false, "cannot write '%s': this build has no libarchive",
		      path);
	pms_remedy(error, "build with -Darchive=enabled");
	return -ENOTSUP;
}

#endif
