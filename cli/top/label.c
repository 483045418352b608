// SPDX-License-Identifier: MIT
/* Rows' labels, in the words of kubectl, crictl and docker. */
#include "top/label.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define ID_DIGITS 64
#define DOCKER_DIGITS 12

static const char *title_of(const struct node *node)
{
	return node && node->workload ? node->workload->title : NULL;
}

static void cut_ids(char *text, size_t digits)
{
	while (*text) {
		size_t run = strspn(text, "0123456789abcdef");

		if (run == ID_DIGITS) {
			memmove(text + digits, text + run, strlen(text + run) + 1);
			run = digits;
		}
		text += run ?: 1;
	}
}

/* Below "shop/cart", "shop/cart/redis" is "redis". */
static const char *short_name(const struct node *node)
{
	const char *above = title_of(node->parent);
	size_t length = above ? strlen(above) : 0;

	if (length && !strncmp(node->name, above, length) && strspn(node->name + length, "/ "))
		return node->name + length + 1;
	return node->name;
}

const char *label_of(const struct node *node, bool whole, char text[LABEL_SIZE])
{
	const struct node *named = node;

	while (named && !title_of(named))
		named = named->parent;
	if (!whole)
		snprintf(text, LABEL_SIZE, "%s", short_name(node));
	else if (named)
		snprintf(text, LABEL_SIZE, "%s%s", title_of(named),
			 node->about->cgroup + strlen(named->about->cgroup));
	else
		snprintf(text, LABEL_SIZE, "%s", node->about->cgroup);
	cut_ids(text, node->workload && *node->workload->identity.pod_uid ? CRICTL_DIGITS
									  : DOCKER_DIGITS);
	return text;
}

int label_compare(const struct node *a, const struct node *b, bool whole)
{
	return whole ? strverscmp(title_of(a) ?: a->about->cgroup, title_of(b) ?: b->about->cgroup)
		     : strverscmp(short_name(a), short_name(b));
}

/* kubectl spells a container's id as RUNTIME://ID, and a pod's name as pod/NAME. */
bool label_matches(const struct node *node, const char *wanted)
{
	const struct workload *workload = node->workload;
	const char *id = strstr(wanted, "://");
	char label[LABEL_SIZE];

	if (strcasestr(node->about->cgroup, wanted) ||
	    strcasestr(label_of(node, true, label), wanted))
		return true;
	if (!workload)
		return false;
	if (id)
		return *workload->identity.container_id &&
		       !strncasecmp(workload->identity.container_id, id + 3, strlen(id + 3));
	if (workload->pod && !strncasecmp(wanted, "pod/", 4))
		return !strncasecmp(workload->pod, wanted + 4, strlen(wanted + 4));
	return strcasestr(workload->identity.pod_uid, wanted);
}
