// SPDX-License-Identifier: MIT
/* Reading the format of the kernel's Documentation/gpu/drm-usage-stats.rst. */
#include "host/gpu.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define MEMORY(word, what)                                                \
	{                                                                 \
		"drm-" word "-", "bytes", true, false, "GPU memory " what \
	}

/* The longer of two prefixes comes first. */
static const struct pms_gpu_key keys[] = {
	{ "drm-engine-capacity-", "capacity", true, true, "Number of GPU engines of this kind" },
	{ "drm-engine-", "ns", false, false, "Time for which the GPU engine was busy" },
	{ "drm-cycles-", "cycles", false, false, "Cycles for which the GPU engine was busy" },
	{ "drm-total-cycles-", "cycles", false, true, "Cycles of the GPU engine, busy or not" },
	{ "drm-maxfreq-", "hz", true, true, "Highest frequency of the GPU engine" },
	MEMORY("total", "that is allocated"),
	MEMORY("memory", "that is in use"),
	MEMORY("resident", "that is resident"),
	MEMORY("shared", "that is shared"),
	MEMORY("purgeable", "that may be purged"),
	MEMORY("active", "that an engine is using"),
};

const struct pms_gpu_key *pms_gpu_key_of(const char *name)
{
	for (size_t i = 0; i < PMS_COUNT(keys); i++) {
		size_t length = strlen(keys[i].prefix);

		if (!strncasecmp(name, keys[i].prefix, length) && name[length])
			return &keys[i];
	}
	return NULL;
}

static int is_device(void *context, const char *name, unsigned char type)
{
	(void)context;
	(void)type;
	return strcmp(name, "version") != 0;
}

int pms_has_gpu(const pmustat_host *host)
{
	int ret = pms_walk_dir(host->root_fd, "sys/class/drm", is_device, NULL);

	if (ret <= 0 && !pms_transient(ret))
		ret = pms_walk_dir(host->root_fd, "sys/class/accel", is_device, NULL);
	return ret > 0 ? ret : pms_transient(ret);
}

/* What follows the key's colon, up to the end of the text; or NULL. */
static const char *find_key(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; *line; line = strchrnul(line, '\n'), line += !!*line)
		if (!strncasecmp(line, key, length) && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
	return NULL;
}

bool pms_gpu_value(const struct pms_gpu_client *client, const char *key, uint64_t *value)
{
	static const struct {
		char name[5];
		unsigned int factor;
	} units[] = { { "", 1 },	  { " ns", 1 },	       { " Hz", 1 },
		      { " KHz", 1000 },	  { " MHz", 1000000 }, { " KiB", 1 << 10 },
		      { " MiB", 1 << 20 } };
	const char *text = find_key(client->text, key);
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	*value = strtoull(text, &end, 10);
	for (size_t i = 0; *value != UINT64_MAX && i < PMS_COUNT(units); i++)
		if (pms_starts_with(end, units[i].name) && strchr("\n", end[strlen(units[i].name)]))
			return !__builtin_mul_overflow(*value, units[i].factor, value);
	return false;
}

struct walk {
	const pmustat_host *host;
	pms_gpu_visitor *visit;
	void *context;
	const char *pid;
	int fds; /* the process's folder of descriptors */
	bool denied;
};

static int line_length(const char *text)
{
	return (int)strcspn(text, "\n");
}

static int visit_descriptor(void *context, const char *name, unsigned char type)
{
	struct walk *walk = context;
	char path[2 * NAME_MAX + 16], target[sizeof("/dev/accel/")] = "", text[8192];
	struct pms_gpu_client client = { .text = text };
	const char *driver, *device, *id;
	int ret;

	(void)type;
	if (readlinkat(walk->fds, name, target, sizeof(target) - 1) < 0) {
		walk->denied |= errno == EACCES;
		return pms_transient(-errno);
	}
	if (!pms_starts_with(target, "/dev/dri/") && !pms_starts_with(target, "/dev/accel/"))
		return 0;
	snprintf(path, sizeof(path), "proc/%s/fdinfo/%s", walk->pid, name);
	ret = pms_read_text(walk->host->root_fd, path, text, sizeof(text));
	if (ret < 0)
		return pms_transient(ret);
	driver = find_key(text, "drm-driver");
	device = find_key(text, "drm-pdev") ?: "";
	id = find_key(text, "drm-client-id") ?: path;
	if (!driver)
		return 0;
	snprintf(client.driver, sizeof(client.driver), "%.*s", line_length(driver), driver);
	snprintf(client.id, sizeof(client.id), "%s %.*s %.*s", client.driver, line_length(device),
		 device, line_length(id), id);
	return walk->visit(walk->context, &client);
}

/* A process may go at any moment. */
static int visit_process(void *context, const char *name, unsigned char type)
{
	struct walk *walk = context;
	char path[NAME_MAX + 16];
	int ret;

	(void)type;
	if (!isdigit((unsigned char)*name))
		return 0;
	snprintf(path, sizeof(path), "proc/%s/fd", name);
	walk->pid = name;
	walk->fds = pms_open_dir(walk->host->root_fd, path);
	ret = walk->fds < 0 ? walk->fds : pms_walk_dir(walk->fds, ".", visit_descriptor, walk);
	pms_close(walk->fds);
	walk->denied |= ret == -EACCES;
	return ret > 0 ? ret : pms_transient(ret);
}

int pms_gpu_clients(const pmustat_host *host, int pid, pms_gpu_visitor *visit, void *context)
{
	struct walk walk = { .host = host, .visit = visit, .context = context };
	char name[16];
	int ret;

	snprintf(name, sizeof(name), "%d", pid);
	ret = pid ? visit_process(&walk, name, 0)
		  : pms_walk_dir(host->root_fd, "proc", visit_process, &walk);
	return ret > 0 ? ret : pms_transient(ret) ?: walk.denied ? -EACCES : 0;
}
