// SPDX-License-Identifier: MIT
/* Reading PMUs' directories in sysfs, each only as far as it is needed. */
#include "host/pmu.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "host/cpuid.h"
#include "host/policy.h"

int pms_pmus(pmustat_host *host, struct pms_pmus **result, pmustat_error *error)
{
	struct pms_names names = { 0 };
	struct pms_pmus *pmus;
	int fd, ret;

	*result = host->pmus;
	if (host->pmus)
		return 0;
	fd = pms_open_dir(host->root_fd, PMS_PMU_DIR);
	ret = fd < 0 ? fd : pms_list_dir(&host->arena, fd, ".", &names);
	pmus = pms_arena_alloc(&host->arena, 1, sizeof(*pmus));
	if (pmus)
		pmus->pmu = pms_arena_alloc(&host->arena, names.count, sizeof(*pmus->pmu));
	if (!pmus || !pmus->pmu)
		ret = -ENOMEM;
	if (ret < 0 && ret != -ENOENT) {
		pms_close(fd);
		return pms_fail_system(error, ret, "cannot list /" PMS_PMU_DIR);
	}
	pmus->dir_fd = fd;
	pmus->count = names.count;
	for (size_t i = 0; i < names.count; i++)
		pmus->pmu[i] = (struct pms_pmu){ .host = host, .name = names.name[i] };
	*result = host->pmus = pmus;
	return 0;
}

static const char *path_of(char *path, const struct pms_pmu *pmu, const char *folder,
			   const char *file)
{
	snprintf(path, PATH_MAX, "%s/%s/%s", pmu->name, folder, file);
	return path;
}

int pms_pmu_read(const struct pms_pmu *pmu, const char *folder, const char *file, char *text,
		 size_t size)
{
	char path[PATH_MAX];

	return pms_read_text(pmu->host->pmus->dir_fd, path_of(path, pmu, folder, file), text, size);
}

int pms_pmu_list(struct pms_pmu *pmu, const char *folder, struct pms_names *names)
{
	char path[PATH_MAX];
	int ret = pms_list_dir(&pmu->host->arena, pmu->host->pmus->dir_fd,
			       path_of(path, pmu, folder, "."), names);

	return pms_transient(ret);
}

static int load_cpus(struct pms_pmu *pmu, const char *file)
{
	struct pms_cpuset cpus, *copy;
	char path[PATH_MAX];
	int ret = pms_cpuset_read(pmu->host->pmus->dir_fd, path_of(path, pmu, ".", file), &cpus);

	if (ret < 0)
		return ret;
	copy = pms_arena_alloc(&pmu->host->arena, 1, sizeof(*copy));
	if (!copy)
		return -ENOMEM;
	*copy = cpus;
	pmu->cpus = copy;
	return 0;
}

static bool has_core_name(const char *name)
{
	static const char names[][12] = { "cpu",     "cpu_core", "cpu_atom",
					  "cpum_cf", "arc_pct",	 "arc_pmu" };

	for (size_t i = 0; i < PMS_COUNT(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return pms_starts_with(name, "armv");
}

/* On failure, *file is the one at fault. */
static int load_files(struct pms_pmu *pmu, const char **file)
{
	char path[PATH_MAX];
	uint64_t type;
	int ret;

	*file = "type";
	ret = pms_read_u64(pmu->host->pmus->dir_fd, path_of(path, pmu, ".", *file), &type);
	if (ret < 0 || type > UINT32_MAX)
		return ret < 0 ? ret : -ERANGE;
	pmu->type = type;

	*file = "cpumask";
	ret = load_cpus(pmu, *file);
	pmu->uncore = !ret;
	if (ret != -ENOENT)
		return ret;

	*file = "cpus";
	ret = load_cpus(pmu, *file);
	/*
	 * The PMU that raw events go to is a core PMU whatever its name, as ARC's is.
	 * The exception is s390's, which only samples.
	 */
	pmu->core = !ret || (type == PERF_TYPE_RAW && strcmp(pmu->name, "cpum_sf") != 0) ||
		    has_core_name(pmu->name);
	return ret == -ENOENT ? 0 : ret;
}

static const char *why_unusable(const char *file, int code)
{
	if (code == -ERANGE && strcmp(file, "type") != 0)
		return "CPU numbers must be below 8192";
	return code == -EINVAL || code == -ERANGE ? "it is malformed" : strerror(-code);
}

int pms_pmu_load(struct pms_pmu *pmu)
{
	const char *file;
	int ret;

	if (pmu->loaded)
		return pmu->problem ? -EINVAL : 0;
	ret = load_files(pmu, &file);
	if (pms_transient(ret))
		return ret;
	pmu->loaded = true;
	if (!ret)
		return 0;
	pmu->problem = pms_reason(pmu->host, "cannot use /" PMS_PMU_DIR "/%s/%s: %s", pmu->name,
				  file, why_unusable(file, ret));
	return -EINVAL;
}

int pms_pmu_fail(const struct pms_pmu *pmu, int code, pmustat_error *error)
{
	if (pmu->problem && !pms_transient(code))
		return pms_fail(error, code, "%s", pmu->problem);
	return pms_fail_system(error, code, "cannot read /" PMS_PMU_DIR "/%s", pmu->name);
}

/* Read what the planner uses of a core PMU, so that planning needs no file. */
static int identify_core(struct pms_pmu *pmu)
{
	const struct pms_format *format;
	char text[64];
	int ret = pms_pmu_format(pmu, "long", &format);

	pmu->arm = !ret || pms_starts_with(pmu->name, "armv");
	if (!pms_transient(ret) && pmu->arm)
		ret = pms_pmu_format(pmu, "rdpmc", &format);
	if (!pms_transient(ret) && pmu->arm)
		ret = pms_pmu_format(pmu, "threshold", &format);
	if (!pms_transient(ret))
		ret = pms_pmu_read(pmu, "events", "slots", text, sizeof(text));
	pmu->has_slots = ret > 0;
	if (!pms_transient(ret))
		ret = pms_read_cpuid(pmu->host, pmu->cpus, &pmu->cpuid);
	if (!pms_transient(ret) && !pmu->arm)
		ret = pms_read_mediation(pmu->host);
	if (!pms_transient(ret) && pmu->host->sysroot) {
		ret = pms_nmi_watchdog_is_on(pmu->host);
		pmu->host->captured_watchdog = ret > 0;
	}
	pmu->intel =
		pms_starts_with(pmu->name, "cpu_") || (!strcmp(pmu->name, "cpu") && pmu->cpuid &&
						       pms_starts_with(pmu->cpuid, "GenuineIntel"));
	return pms_transient(ret);
}

/* Every machine has some of these, and a server hundreds: reading them would slow each start. */
static bool is_never_core(const char *name)
{
	static const char known[][12] = { "breakpoint", "kprobe",     "msr",   "power",
					  "software",	"tracepoint", "uprobe" };

	for (size_t i = 0; i < PMS_COUNT(known); i++)
		if (!strcmp(name, known[i]))
			return true;
	return pms_starts_with(name, "uncore_");
}

int pms_core_pmus(pmustat_host *host, struct pms_pmus **result, pmustat_error *error)
{
	int ret = pms_pmus(host, result, error);
	struct pms_pmus *pmus = *result;
	struct pms_pmu **core;
	size_t count = 0;

	if (ret < 0 || pmus->core)
		return ret;
	core = pms_arena_alloc(&host->arena, pmus->count, sizeof(*core));
	if (!core)
		return pms_no_memory(error);
	for (size_t i = 0; i < pmus->count; i++) {
		struct pms_pmu *pmu = &pmus->pmu[i];

		if (is_never_core(pmu->name))
			continue;
		ret = pms_pmu_load(pmu);
		if (!ret && pmu->core) {
			core[count++] = pmu;
			ret = identify_core(pmu);
		}
		if (pms_transient(ret))
			return pms_pmu_fail(pmu, ret, error);
	}
	/* Intel's big cores take the raw type, and come first in every listing. */
	for (size_t i = 1; i < count; i++) {
		struct pms_pmu *first = core[0];

		if (core[i]->type == PERF_TYPE_RAW) {
			core[0] = core[i];
			core[i] = first;
		}
	}
	pmus->core = core;
	pmus->core_count = count;
	return 0;
}

static const char *without_uncore(const char *name)
{
	return strncasecmp(name, "uncore_", 7) ? name : name + 7;
}

/* Instances are told apart by a decimal number or by an address, after an optional "_". */
static bool is_instance_suffix(const char *suffix)
{
	size_t length;

	suffix += *suffix == '_';
	length = strlen(suffix);
	return length && (strspn(suffix, "0123456789") == length ||
			  (length >= 3 && strspn(suffix, "0123456789abcdef") == length));
}

bool pms_pmu_matches(const struct pms_pmu *pmu, const char *name)
{
	const char *own = without_uncore(pmu->name), *wanted = without_uncore(name);
	size_t length = strlen(wanted);

	if (pms_is_glob(name))
		return !fnmatch(name, pmu->name, FNM_CASEFOLD) ||
		       !fnmatch(wanted, own, FNM_CASEFOLD);
	if (!length || strncasecmp(own, wanted, length) != 0)
		return false;
	/* POWER's documentation leaves "_imc" off the names of nest units. */
	if (!own[length] || (pms_starts_with(own, "nest_") && !strcmp(own + length, "_imc")))
		return true;
	/* A name that ends in its number is one instance: cha_1 does not mean cha_10. */
	if (isdigit((unsigned char)wanted[length - 1]) && own[length] != '_')
		return false;
	return is_instance_suffix(own + length);
}

int pms_pmu_cap(const struct pms_pmu *pmu, const char *name, uint64_t *value)
{
	char path[PATH_MAX];
	uint64_t number;
	int ret = pms_read_u64(pmu->host->pmus->dir_fd, path_of(path, pmu, "caps", name), &number);

	if (ret == -ENOENT || (!ret && !number))
		return -ENODATA;
	if (!ret)
		*value = number;
	return ret;
}

/* "config1:1,6-10,44": the bits are spelled like a list of CPUs. */
static int parse_format(char *text, struct pms_format *format)
{
	struct pms_cpuset bits;

	text = pms_trim(text);
	if (!pms_starts_with(text, "config"))
		return -EINVAL;
	text += strlen("config");
	format->word = *text >= '1' && *text <= '4' ? *text++ - '0' : 0;
	if (*text != ':' || pms_cpuset_parse(text + 1, &bits) < 0 || !bits.word[0] ||
	    pms_cpuset_next(&bits, 63) >= 0)
		return -EINVAL;
	format->mask = bits.word[0];
	return 0;
}

int pms_pmu_format(struct pms_pmu *pmu, const char *term, const struct pms_format **result)
{
	struct pms_format parsed = { .next = pmu->formats }, *format;
	char text[256];
	int ret;

	for (format = pmu->formats; format; format = format->next) {
		if (!strcmp(format->name, term)) {
			*result = format;
			return 0;
		}
	}
	if (!*term || *term == '.' || strchr(term, '/'))
		return -ENOENT;
	ret = pms_pmu_read(pmu, "format", term, text, sizeof(text));
	if (ret == -ENOTDIR || ret == -ENAMETOOLONG)
		return -ENOENT;
	if (ret >= 0)
		ret = parse_format(text, &parsed);
	if (ret < 0)
		return ret;
	parsed.name = pms_arena_strdup(&pmu->host->arena, term);
	format = pms_arena_alloc(&pmu->host->arena, 1, sizeof(*format));
	if (!format || !parsed.name)
		return -ENOMEM;
	*format = parsed;
	*result = pmu->formats = format;
	return 0;
}
