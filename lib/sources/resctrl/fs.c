// SPDX-License-Identifier: MIT
/* Opening resctrl, and reading its files. */
#include "sources/resctrl/fs.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "events/generic.h"
#include "sources/resctrl/caveat.h"

#define LOCK_POLL_MS 5

const char *pms_resctrl_event_name(enum pms_event_kind kind)
{
	return pms_generic_name(NULL, &(struct pms_generic){ .kind = kind });
}

/* The kernel makes the mount point only on a CPU that has something to put there. */
static int explain_absence(const struct pms_resctrl *fs, pmustat_error *error)
{
	int mounted = fs->fd < 0 ? 0 : pms_exists(fs->fd, "info");

	if (mounted < 0)
		return pms_fail_system(error, mounted, "cannot read " PMS_RESCTRL_PATH);
	if (fs->fd < 0) {
		pms_fail(error, -ENODEV, "this machine has no resctrl file system");
		pms_remedy(error,
			   "it needs Intel RDT, AMD PQoS or Arm MPAM, which virtual machines "
			   "rarely pass on, and a kernel built with resctrl");
	} else if (!mounted) {
		pms_fail(error, -ENODEV, "resctrl is not mounted");
		pms_remedy(error, "as root, run: mount -t resctrl resctrl " PMS_RESCTRL_PATH);
	} else {
		pms_fail(error, -ENODEV, "resctrl offers no L3 monitoring on this machine");
		pms_remedy(error, PMS_RESCTRL_ENABLE);
	}
	return -ENODEV;
}

static int read_features(struct pms_resctrl *fs, const char *path)
{
	char text[4096], *rest = text;
	int ret = pms_read_text(fs->fd, path, text, sizeof(text));

	fs->has_filters |= ret >= 0 && strstr(text, "_config");
	for (const char *word; ret >= 0 && (word = strsep(&rest, " \t\r\n"));)
		for (int kind = PMS_EVENT_OCCUPANCY; kind <= PMS_EVENT_ENERGY; kind++)
			if (!strcmp(word, pms_resctrl_event_name(kind)))
				fs->features |= 1U << kind;
	return ret;
}

static int add_domain(struct pms_resctrl *fs, const char *name, int cache, int node)
{
	if (!name)
		return -ENOMEM;
	return pms_append(fs->domain, fs->domain_count, fs->domain_capacity,
			  (struct pms_resctrl_domain){ name, cache, node, -1 });
}

/* An L3's own files silently leave out a node that gives no number, so its nodes are read. */
static int add_cache(struct pms_resctrl *fs, const char *name, int cache)
{
	size_t before = fs->domain_count;
	struct pms_names names;
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), "mon_data/%s", name);
	ret = pms_list_dir(&fs->arena, fs->fd, path, &names);
	for (size_t i = 0; !ret && i < names.count; i++) {
		int node = pms_number_after(names.name[i], "mon_sub_L3_", INT_MAX);

		if (node >= 0)
			ret = add_domain(fs,
					 pms_arena_printf(&fs->arena, "%s/%s", name, names.name[i]),
					 cache, node);
	}
	if (pms_transient(ret) || fs->domain_count > before)
		return ret;
	return add_domain(fs, name, cache, -1);
}

static int read_domains(struct pms_resctrl *fs)
{
	struct pms_names names;
	int ret = pms_list_dir(&fs->arena, fs->fd, "mon_data", &names);

	for (size_t i = 0; !ret && i < names.count; i++) {
		int cache = pms_number_after(names.name[i], "mon_L3_", INT_MAX);

		if (cache >= 0)
			ret = add_cache(fs, names.name[i], cache);
	}
	return ret;
}

/* One that has gone meanwhile cannot be read, which makes the values partial too. */
bool pms_resctrl_has_new_domain(const struct pms_resctrl *fs)
{
	struct pms_resctrl now = { .fd = fs->fd };

	if (fs->live && !fs->some_domains)
		read_domains(&now);
	free(now.domain);
	pms_arena_free(&now.arena);
	return now.domain_count > fs->domain_count;
}

/* Any of these files may be absent. Only a transient failure is returned. */
static int read_limits(struct pms_resctrl *fs)
{
	int modes = pms_exists(fs->fd, "info/L3_MON/mbm_assign_mode");
	char arch[32] = "";
	int ret = pms_transient(modes);

	if (!ret)
		ret = pms_transient(pms_read_u64(fs->fd, "info/L3_MON/num_rmids", &fs->id_count));
	if (!ret)
		ret = pms_transient(pms_read_u64(fs->fd, "info/L3_MON/max_threshold_occupancy",
						 &fs->threshold_bytes));
	if (!ret)
		ret = pms_transient(
			pms_read_text(fs->root_fd, "proc/sys/kernel/arch", arch, sizeof(arch)));
	fs->mpam = pms_starts_with(arch, "aarch64");
	fs->has_mbm_event = modes > 0;
	/* MPAM has that mode too, but counts all traffic whatever its filter files say. */
	fs->has_filters |= fs->has_mbm_event && !fs->mpam;
	return ret;
}

int pms_resctrl_open(struct pms_resctrl *fs, pmustat_host *host, pmustat_error *error)
{
	struct statfs system;
	struct rlimit limit;
	int ret;

	*fs = (struct pms_resctrl){ .root_fd = host->root_fd,
				    .fd = pms_open_dir(host->root_fd, &PMS_RESCTRL_PATH[1]) };
	ret = fs->fd < 0 ? fs->fd : read_features(fs, "info/L3_MON/mon_features");
	if (ret >= 0)
		ret = pms_transient(read_features(fs, "info/PERF_PKG_MON/mon_features"));
	if (!ret)
		ret = read_domains(fs);
	if (!ret)
		ret = read_limits(fs);
	if (ret < 0 && ret != -ENOENT)
		return pms_fail_system(error, ret, "cannot read " PMS_RESCTRL_PATH);
	if (!fs->domain_count)
		return explain_absence(fs, error);

	fs->live = !fstatfs(fs->fd, &system) && system.f_type == RDTGROUP_SUPER_MAGIC;
	if (fs->live && !getrlimit(RLIMIT_NOFILE, &limit))
		fs->fd_ceiling = limit.rlim_cur < INT_MAX ? limit.rlim_cur / 2 : INT_MAX / 2;
	return 0;
}

void pms_resctrl_close(struct pms_resctrl *fs)
{
	pms_close(fs->fd);
	free(fs->domain);
	pms_arena_free(&fs->arena);
}

enum pmustat_status pms_resctrl_has(const struct pms_resctrl *fs, enum pms_event_kind kind,
				    const char **reason)
{
	if (fs->features >> kind & 1)
		return PMUSTAT_EXACT;
	*reason =
		kind == PMS_EVENT_ENERGY
			? "it is not in resctrl's info/PERF_PKG_MON/mon_features; it needs Intel's application energy telemetry"
			: "it is not in resctrl's info/L3_MON/mon_features; " PMS_RESCTRL_ENABLE;
	return PMUSTAT_UNSUPPORTED;
}

enum pmustat_status pms_resctrl_writable(const struct pms_resctrl *fs, const char **reason)
{
	if (!fs->live) {
		*reason = "threads cannot be assigned in a copy of resctrl; read it with -a";
		return PMUSTAT_UNSUPPORTED;
	}
	if (!faccessat(fs->fd, "mon_groups", W_OK, AT_EACCESS))
		return PMUSTAT_EXACT;
	*reason = errno == EROFS ? PMS_RESCTRL_PATH " is mounted read-only, which allows only -a"
				 : "making a monitor group in " PMS_RESCTRL_PATH
				   " needs root; -a does not";
	return PMUSTAT_DENIED;
}

bool pms_resctrl_lock(const struct pms_resctrl *fs, int operation, unsigned int wait_ms)
{
	for (unsigned int waited_ms = 0; flock(fs->fd, operation | LOCK_NB);
	     waited_ms += LOCK_POLL_MS) {
		if (errno != EWOULDBLOCK || waited_ms >= wait_ms)
			return false;
		usleep(LOCK_POLL_MS * 1000);
	}
	return true;
}

void pms_resctrl_keep(const struct pms_resctrl *fs, int *fd)
{
	if (*fd < fs->fd_ceiling)
		return;
	close(*fd);
	*fd = -1;
}

const char *pms_resctrl_domain_value(const struct pms_resctrl *fs, size_t channel, const char *line)
{
	for (const char *at = line;; at++) {
		char *end;

		if (strtol(at, &end, 10) == fs->domain[channel % fs->domain_count].cache &&
		    *end == '=')
			return end + 1;
		at += strcspn(at, ";\n");
		if (*at != ';')
			return NULL;
	}
}

static bool parse_joules(const char *text, uint64_t *microjoules)
{
	double joules;

	if (pms_parse_double(text, NULL, &joules) || joules < 0 || joules >= 1e13)
		return false;
	*microjoules = (uint64_t)(joules * 1e6 + 0.5);
	return true;
}

static unsigned int parse_reading(const char *text, bool energy, uint64_t *bytes)
{
	if (energy ? parse_joules(text, bytes) : !pms_parse_u64(text, bytes))
		return 0;
	if (!strcmp(text, "Unavailable"))
		return PMS_CAVEAT_UNAVAILABLE;
	if (!strcmp(text, "Unassigned"))
		return PMS_CAVEAT_UNASSIGNED;
	return strcmp(text, "Error") ? PMS_CAVEAT_UNREADABLE : PMS_CAVEAT_ERROR;
}

unsigned int pms_resctrl_read(const struct pms_resctrl *fs, const char *path, size_t channel,
			      int *fd, uint64_t *bytes)
{
	const struct pms_resctrl_domain *domain = &fs->domain[channel % fs->domain_count];
	const bool energy = pms_resctrl_is_energy(fs, channel);
	char text[PATH_MAX], package[32];
	ssize_t length;

	if (energy && domain->package < 0) {
		*bytes = 0;
		return 0;
	}
	if (*fd < 0) {
		snprintf(package, sizeof(package), "mon_PERF_PKG_%02d", domain->package);
		snprintf(text, sizeof(text), "%s/mon_data/%s/%s", path,
			 energy ? package : domain->name,
			 pms_resctrl_event_name(pms_resctrl_kind(fs, channel)));
		*fd = openat(fs->fd, text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (*fd < 0)
			return PMS_CAVEAT_UNREADABLE;
	}
	length = pread(*fd, text, sizeof(text) - 1, 0);
	if (length < 0) {
		/* The group or the domain is gone; one of the same name would be another file. */
		close(*fd);
		*fd = -1;
		return PMS_CAVEAT_UNREADABLE;
	}
	pms_resctrl_keep(fs, fd);
	text[length] = '\0';
	return parse_reading(pms_trim(text), energy, bytes);
}

/*
 * The kernel's seq_file hands out at least a page of lines for each read until it runs out, so a
 * shorter read is the end, and needs no second call to say so.
 */
#define NEARLY_A_PAGE 4000

int pms_read_tids(int fd, pms_tid_visitor *visit, void *context)
{
	unsigned int tid = 0;
	char text[8192];
	off_t offset = 0;
	ssize_t length;

	do {
		length = pread(fd, text, sizeof(text), offset);
		if (length < 0)
			return pms_errno();
		offset += length;
		for (ssize_t i = 0; i < length; i++) {
			int ret;

			if (text[i] != '\n') {
				tid = tid * 10 + text[i] - '0';
				continue;
			}
			ret = visit(context, tid);
			if (ret)
				return ret;
			tid = 0;
		}
	} while (length >= NEARLY_A_PAGE);
	return 0;
}
