// SPDX-License-Identifier: MIT
/* Finding out which CPU a machine has, and comparing that with the tables' patterns. */
#include "host/cpuid.h"

#include <fcntl.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/text.h"
#include "host/topology.h"

#define ID_SIZE 256
#define FIELD_SIZE 64
#define HEAD_SIZE 8192

#define MIDR_VERSION_BITS UINT64_C(0x00f0000f) /* the variant, above the revision */

/* The start of a file: the rest of cpuinfo repeats it, and is slow for the kernel to write. */
static int read_head(const pmustat_host *host, const char *path, char *text)
{
	int fd = openat(host->root_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t length = fd < 0 ? -1 : read(fd, text, HEAD_SIZE - 1);
	int ret = length < 0 ? pms_transient(-errno) : 0;

	pms_close(fd);
	text[length > 0 ? length : 0] = '\0';
	return ret;
}

/* Copy the value of the first line that reads "KEY : VALUE". */
static bool field(const char *text, const char *key, char *value)
{
	for (const char *line = text; *line; line += *line == '\n') {
		const char *rest = pms_starts_with(line, key) ? line + strlen(key) : "";

		line = strchrnul(line, '\n');
		rest += strspn(rest, " \t");
		if (*rest != ':')
			continue;
		rest += 1 + strspn(rest + 1, " \t");
		snprintf(value, FIELD_SIZE, "%.*s", (int)(line - rest), rest);
		return *pms_trim(value);
	}
	return false;
}

static bool number_field(const char *text, const char *key, uint64_t *number)
{
	char value[FIELD_SIZE];

	return field(text, key, value) && !pms_parse_u64(value, number);
}

static void format_x86(char *id, const char *vendor, unsigned int family, unsigned int model,
		       unsigned int stepping)
{
	snprintf(id, ID_SIZE, "%s-%u-%X-%X", vendor, family, model, stepping);
}

/*
 * Each from_*() returns 1 if it has filled in @id, 0 if not, or a transient failure.
 *
 * Before Linux 5.18, opening cpuinfo on x86 interrupts every CPU and may sleep for 10 ms.
 */
static int from_instruction(char *id)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int vendor[4] = { 0 }, signature, unused, family, model;

	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	format_x86(id, (const char *)vendor, family, model, signature & 0xf);
	return 1;
#else
	(void)id;
	return 0;
#endif
}

static int from_midr(pmustat_host *host, const struct pms_cpuset *cpus, char *id)
{
	int ret = cpus ? 0 : pms_online_cpus(host, &cpus, NULL);
	char path[128];
	uint64_t midr;

	if (ret < 0)
		return pms_transient(ret);
	/* An offline CPU has no such file. */
	pms_for_each_cpu(cpu, cpus) {
		snprintf(path, sizeof(path),
			 "sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
		ret = pms_read_u64(host->root_fd, path, &midr);
		if (pms_transient(ret))
			return ret;
		if (!ret) {
			snprintf(id, ID_SIZE, "0x%016" PRIx64, midr);
			return 1;
		}
	}
	return 0;
}

static int from_cpuinfo(const pmustat_host *host, char *id)
{
	char text[HEAD_SIZE], vendor[FIELD_SIZE], design[FIELD_SIZE], version[FIELD_SIZE];
	uint64_t family, model, stepping = 0;
	const char *pvr;
	int ret = read_head(host, "proc/cpuinfo", text);

	if (ret < 0)
		return ret;
	if (field(text, "vendor_id", vendor) && number_field(text, "cpu family", &family) &&
	    number_field(text, "model", &model)) {
		number_field(text, "stepping", &stepping);
		format_x86(id, vendor, family, model, stepping);
		return 1;
	}
	if (field(text, "mvendorid", vendor) && field(text, "marchid", design) &&
	    field(text, "mimpid", version)) {
		snprintf(id, ID_SIZE, "%s-%s-%s", vendor, design, version);
		return 1;
	}
	/* POWER: "revision : 2.2 (pvr 004e 1202)". */
	pvr = field(text, "revision", version) ? strstr(version, "(pvr ") : NULL;
	if (!pvr || strlen(pvr) < strlen("(pvr 004e 1202"))
		return 0;
	snprintf(id, ID_SIZE, "0x%.4s%.4s", pvr + 5, pvr + 10);
	return 1;
}

/* Append each word of @words, less any "key=", after a comma. */
static void append_words(char *id, char *words)
{
	for (char *word; (word = strtok_r(words, " \t", &words));) {
		const char *equals = strchr(word, '=');
		size_t used = strlen(id);

		snprintf(id + used, ID_SIZE - used, ",%s", equals ? equals + 1 : word);
	}
}

/* s390: "IBM,3906,704,M03,3.5,002f". A guest may lack the counter facility's last two. */
static int from_sysinfo(const pmustat_host *host, char *id)
{
	char text[HEAD_SIZE], type[FIELD_SIZE], words[FIELD_SIZE];
	const char *facility;
	int ret = read_head(host, "proc/sysinfo", text);

	if (!field(text, "Manufacturer", id) || !field(text, "Type", type) ||
	    !field(text, "Model", words))
		return ret;
	append_words(id, type);
	append_words(id, words);
	ret = read_head(host, "proc/service_levels", text);
	facility = strstr(text, "CPU-MF: Counter facility:");
	if (facility && field(facility, "CPU-MF: Counter facility", words))
		append_words(id, words);
	return ret < 0 ? ret : 1;
}

/* A PVR or a MIDR, typed without its 0x. */
static bool is_bare_number(const char *id)
{
	return *id && !id[strspn(id, "0123456789abcdefABCDEF")];
}

int pms_read_cpuid(pmustat_host *host, const struct pms_cpuset *cpus, const char **id)
{
	char text[ID_SIZE];
	int found = host->cpuid != NULL;

	if (found)
		snprintf(text, sizeof(text), "%s%s", is_bare_number(host->cpuid) ? "0x" : "",
			 host->cpuid);
	if (!found && !host->sysroot)
		found = from_instruction(text);
	if (!found)
		found = from_midr(host, cpus, text);
	if (!found)
		found = from_cpuinfo(host, text);
	if (!found)
		found = from_sysinfo(host, text);
	*id = found > 0 ? pms_arena_strdup(&host->arena, pms_trim(text)) : NULL;
	if (found > 0)
		return *id ? 0 : -ENOMEM;
	return found;
}

/*
 * regcomp() takes exponential time and memory over repeated repeats, long counts, back references
 * and inner anchors. No identifier needs any of them.
 */
bool pms_is_safe_pattern(const char *pattern)
{
	pattern += *pattern == '^';
	if (strlen(pattern) >= ID_SIZE)
		return false;
	for (const char *at = pattern; *at; at++) {
		if (strchr(")*+?}", *at) && at[1] && strchr(*at == ')' ? "*+{" : "*+?{", at[1]))
			return false;
		if (*at == '{' && strcspn(at, "}") > strlen("{16"))
			return false;
		if (*at == '\\' && (!at[1] || !strchr(".-", at[1])))
			return false;
		if ((*at == '^' && (at == pattern || at[-1] != '[')) || (*at == '$' && at[1]))
			return false;
	}
	return true;
}

/* Compiling takes tens of microseconds, and most patterns differ in their plain first letters. */
static bool starts_alike(const char *pattern, const char *text)
{
	const char *bar = strchr(pattern, '|');
	size_t plain = strcspn(pattern, "\\^$.[(|*+?{");

	if (bar && (pattern[plain] != '(' || strchr(pattern, ')') < strrchr(pattern, '|')))
		return true;
	if (plain && pattern[plain] && strchr("*?{", pattern[plain]))
		plain--;
	return !strncasecmp(pattern, text, plain);
}

int pms_identifier_matches(const char *pattern, const char *text)
{
	regmatch_t found;
	regex_t compiled;
	bool matches = false;

	if (!starts_alike(pattern + (*pattern == '^'), text) || !pms_is_safe_pattern(pattern))
		return false;
	/* When glibc's regexec() runs out of memory, it reports that there is no match. */
	errno = 0;
	if (!regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE)) {
		matches = !regexec(&compiled, text, 1, &found, 0) && !found.rm_so &&
			  !text[found.rm_eo];
		regfree(&compiled);
	}
	return !matches && errno == ENOMEM ? -ENOMEM : matches;
}

/* The dashes between fields, which leaves out those of ranges such as [0-9]. */
static unsigned int count_dashes(const char *text)
{
	unsigned int dashes = 0;
	int depth = 0;

	for (; *text; text++) {
		depth += (*text == '[') - (*text == ']');
		dashes += *text == '-' && depth <= 0;
	}
	return dashes;
}

int pms_cpuid_matches(const char *pattern, const char *id)
{
	uint64_t least, midr;
	char model[ID_SIZE];

	if (!id)
		return false;
	if (!pms_parse_u64(pattern, &least) && !pms_parse_u64(id, &midr))
		return !((least ^ midr) & ~MIDR_VERSION_BITS) && midr >= least;
	if (count_dashes(id) != 3 || count_dashes(pattern) == 3)
		return pms_identifier_matches(pattern, id);
	snprintf(model, sizeof(model), "%.*s", (int)(strrchr(id, '-') - id), id);
	return pms_identifier_matches(pattern, model);
}
