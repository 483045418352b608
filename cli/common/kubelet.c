// SPDX-License-Identifier: MIT
/*
 *	var/log/pods/NAMESPACE_POD_UID
 *	var/log/containers/POD_NAMESPACE_CONTAINER-ID.log
 *
 * No name may hold an underscore. To fit a file's name, the kubelet cuts the end off ID.
 */
#include "common/kubelet.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_ID 12

static const char *uid_of(const struct dirent *entry)
{
	return strrchr(entry->d_name, '_') + 1;
}

static const char *id_of(const struct dirent *entry)
{
	return strrchr(entry->d_name, '-') + 1;
}

static int is_pod(const struct dirent *entry)
{
	return strchr(entry->d_name, '_') != strrchr(entry->d_name, '_');
}

static int is_container(const struct dirent *entry)
{
	return is_pod(entry) && strchr(uid_of(entry), '-') &&
	       strspn(id_of(entry), "0123456789abcdef") >= SHORTEST_ID;
}

static int compare_uid(const void *uid, const void *entry)
{
	return strcmp(uid, uid_of(*(const struct dirent *const *)entry));
}

static int compare_id(const void *id, const void *entry)
{
	const char *other = id_of(*(const struct dirent *const *)entry);

	return strncmp(id, other, strcspn(other, "."));
}

static int order_pods(const struct dirent **a, const struct dirent **b)
{
	return strcmp(uid_of(*a), uid_of(*b));
}

static int order_containers(const struct dirent **a, const struct dirent **b)
{
	return strcmp(id_of(*a), id_of(*b));
}

/* A shortage must not pass for a host without a kubelet, which would leave names out for good. */
static int list(const char *root, const char *folder, int (*keep)(const struct dirent *),
		int (*order)(const struct dirent **, const struct dirent **),
		struct listing *listing)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/var/log/%s", root, folder);
	listing->count = scandir(path, &listing->entry, keep, order);
	return listing->count < 0 && (errno == ENOMEM || errno == EMFILE) ? -ENOMEM : 0;
}

static const char *look_up(const struct listing *listing, const char *key,
			   int (*compare)(const void *, const void *))
{
	struct dirent **found = NULL;

	if (listing->count > 0)
		found = bsearch(key, listing->entry, listing->count, sizeof(*found), compare);
	return found ? (*found)->d_name : NULL;
}

bool kubelet_has_container(const struct kubelet *kubelet, const char *id)
{
	return look_up(&kubelet->containers, id, compare_id);
}

/* Copy the first two fields of @file, both or neither, unless that has been done. */
static int take_two(const char *file, char **first, char **second)
{
	const char *next = strchr(file, '_') + 1;

	if (*first)
		return 0;
	*first = strndup(file, next - file - 1);
	*second = *first ? strndup(next, strcspn(next, "_")) : NULL;
	if (*second)
		return 0;
	free(*first);
	*first = NULL;
	return -ENOMEM;
}

int kubelet_name(struct kubelet *kubelet, struct workload *workload)
{
	const struct identity *identity = &workload->identity;
	const char *file, *name;

	if (!kubelet->listed && (list(kubelet->root, "pods", is_pod, order_pods, &kubelet->pods) ||
				 list(kubelet->root, "containers", is_container, order_containers,
				      &kubelet->containers)))
		return -ENOMEM;
	kubelet->listed = true;
	file = look_up(&kubelet->pods, identity->pod_uid, compare_uid);
	if (file && take_two(file, &workload->namespace, &workload->pod))
		return -ENOMEM;
	if (!*identity->container_id)
		return !workload->pod && kubelet->pods.count >= 0;
	file = look_up(&kubelet->containers, identity->container_id, compare_id);
	if (!file)
		return kubelet->containers.count >= 0;
	if (take_two(file, &workload->pod, &workload->namespace))
		return -ENOMEM;
	name = strrchr(file, '_') + 1;
	workload->container = workload->container ?: strndup(name, strrchr(name, '-') - name);
	return workload->container ? 0 : -ENOMEM;
}

static void listing_free(struct listing *listing)
{
	while (listing->count > 0)
		free(listing->entry[--listing->count]);
	free(listing->entry);
}

void kubelet_free(struct kubelet *kubelet)
{
	listing_free(&kubelet->pods);
	listing_free(&kubelet->containers);
}
