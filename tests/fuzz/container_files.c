// SPDX-License-Identifier: MIT
/* The first line names a pod's folder and a container's log; the rest is each engine's file. */
#include <unistd.h>

#include "common/engines.h"
#include "common/kubelet.h"
#include "input.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "01234567-89ab-cdef-0123-456789abcdef"

static void try_kubelet(const char *file)
{
	struct workload workload = { .identity = { .pod_uid = UID, .container_id = ID } };
	struct kubelet kubelet = { .root = "host" };
	char pod[300], container[300];

	snprintf(pod, sizeof(pod), "host/var/log/pods/%.255s", file);
	snprintf(container, sizeof(container), "host/var/log/containers/%.255s", file);
	write_file(pod, "", 0);
	write_file(container, "", 0);
	if (kubelet_name(&kubelet, &workload) < 0 || !workload.pod != !workload.namespace ||
	    (workload.container && !strstr(file, workload.container)))
		abort();
	unlink(pod);
	unlink(container);
	free(workload.namespace);
	free(workload.pod);
	free(workload.container);
	kubelet_free(&kubelet);
}

static void try_engine(const char *path, const char *text)
{
	struct engines engines = { .root = "host" };
	char *name = NULL;

	write_file(path, text, strlen(text));
	engines_is_sandbox(&engines, ID);
	if (engines_name(&engines, ID, &name) < 0 || (name && (!*name || strlen(name) > 255)))
		abort();
	unlink(path);
	free(name);
	engines_free(&engines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text;
	const char *file = next_line(&rest);

	if (file[strspn(file, ".")] && !strchr(file, '/'))
		try_kubelet(file);
	if (rest)
		try_engine(
			*rest == '['
				? "host/var/lib/containers/storage/overlay-containers/containers.json"
				: "host/var/lib/docker/containers/" ID "/config.v2.json",
			rest);
	free(text);
	return 0;
}
