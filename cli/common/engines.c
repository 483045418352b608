// SPDX-License-Identifier: MIT
/* These files also hold each container's environment: nothing but the fields below leaves here. */
#include "common/engines.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (16 << 20)
#define LONGEST_NAME 255
#define JSON_TYPE_STRING 6
#define BUNDLES "run/containerd/io.containerd.runtime.v2.task"

/* json-c is loaded when there is a file to read, because pmustat itself links only libc. */
static struct {
	struct json_object *(*from_fd)(int fd);
	int (*pointer_get)(struct json_object *object, const char *path, struct json_object **to);
	int (*is_type)(const struct json_object *object, int type);
	const char *(*get_string)(struct json_object *object);
	int (*put)(struct json_object *object);
} json;

static bool load_json(void)
{
	void *library = json.put ? NULL : dlopen("libjson-c.so.5", RTLD_LAZY | RTLD_LOCAL);

	if (library) {
		json.from_fd = dlsym(library, "json_object_from_fd");
		json.pointer_get = dlsym(library, "json_pointer_get");
		json.is_type = dlsym(library, "json_object_is_type");
		json.get_string = dlsym(library, "json_object_get_string");
		json.put = dlsym(library, "json_object_put");
	}
	return json.put;
}

/* NULL unless ROOT/FOLDER/ID/FILE is a regular file of JSON. */
static struct json_object *read_json(const char *root, const char *folder, const char *id,
				     const char *file)
{
	struct json_object *document = NULL;
	char path[PATH_MAX];
	struct stat about;
	int fd;

	snprintf(path, sizeof(path), "%s/%s/%s/%s", root, folder, id, file);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &about) && S_ISREG(about.st_mode) && about.st_size <= LARGEST_FILE &&
	    load_json())
		document = json.from_fd(fd);
	close(fd);
	return document;
}

static void release(struct json_object *document)
{
	if (document)
		json.put(document);
}

/* The string at a JSON pointer (RFC 6901), or "". */
static const char *text_at(struct json_object *document, const char *pointer)
{
	struct json_object *found;

	if (!document || json.pointer_get(document, pointer, &found) ||
	    !json.is_type(found, JSON_TYPE_STRING))
		return "";
	return json.get_string(found);
}

static struct json_object *read_docker(const char *root, const char *id)
{
	return read_json(root, "var/lib/docker/containers", id, "config.v2.json");
}

/* containerd has a folder of bundles for each of its namespaces. */
static struct json_object *read_containerd(const char *root, const char *id)
{
	struct json_object *document = NULL;
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *folder;

	snprintf(path, sizeof(path), "%s/" BUNDLES, root);
	folder = opendir(path);
	if (!folder)
		return NULL;
	while (!document && (entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			document = read_json(path, entry->d_name, id, "config.json");
	closedir(folder);
	return document;
}

static struct json_object *read_crio(const char *root, const char *id)
{
	return read_json(root, "run/containers/storage/overlay-containers", id,
			 "userdata/config.json");
}

/* Containers that were started with --rm are in the second list. */
static const char *podman_name(struct engines *engines, const char *id)
{
	static const char *const files[] = { "containers.json", "volatile-containers.json" };
	char pointer[40];

	for (size_t list = 0; list < 2 && !engines->podman_read; list++)
		engines->podman[list] = read_json(engines->root, "var/lib/containers/storage",
						  "overlay-containers", files[list]);
	engines->podman_read = true;
	for (size_t list = 0; list < 2; list++)
		for (size_t i = 0;; i++) {
			const char *other;

			snprintf(pointer, sizeof(pointer), "/%zu/id", i);
			other = text_at(engines->podman[list], pointer);
			if (!*other)
				break;
			if (strcmp(other, id) != 0)
				continue;
			snprintf(pointer, sizeof(pointer), "/%zu/names/0", i);
			return text_at(engines->podman[list], pointer);
		}
	return "";
}

int engines_name(struct engines *engines, const char *id, char **name)
{
	struct json_object *document;
	const char *text;
	bool found;

	if (*name)
		return 0;
	document = read_docker(engines->root, id) ?: read_containerd(engines->root, id);
	text = text_at(document, "/Config/Labels/com.amazonaws.ecs.container-name");
	if (!*text)
		text = text_at(document, "/Name");
	if (!*text)
		text = text_at(document, "/annotations/nerdctl~1name");
	if (!*text)
		text = podman_name(engines, id);
	text += *text == '/';
	found = *text;
	if (found)
		*name = strndup(text, LONGEST_NAME);
	release(document);
	return found && !*name ? -ENOMEM : 0;
}

bool engines_is_sandbox(const struct engines *engines, const char *id)
{
	static const struct {
		struct json_object *(*read)(const char *root, const char *id);
		const char *pointer, *value;
	} marks[] = {
		{ read_containerd, "/annotations/io.kubernetes.cri.container-type", "sandbox" },
		{ read_crio, "/annotations/io.kubernetes.cri-o.ContainerType", "sandbox" },
		{ read_docker, "/Config/Labels/io.kubernetes.docker.type", "podsandbox" },
	};
	bool sandbox = false;

	for (size_t i = 0; i < sizeof(marks) / sizeof(*marks) && !sandbox; i++) {
		struct json_object *document = marks[i].read(engines->root, id);

		sandbox = !strcmp(text_at(document, marks[i].pointer), marks[i].value);
		release(document);
	}
	return sandbox;
}

void engines_free(struct engines *engines)
{
	release(engines->podman[0]);
	release(engines->podman[1]);
}
