// SPDX-License-Identifier: MIT
/* The ways in which systemd, the kubelet and container runtimes name their cgroups. */
#include "common/identity.h"

#include <stdbool.h>
#include <string.h>

#define ID_LENGTH 64
#define UUID_LENGTH 36
#define HASH_LENGTH 32
#define ECS_DIGITS 10
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

enum kind {
	KIND_NONE,
	KIND_UNIT,
	KIND_POD,
	KIND_CONTAINER
};

struct span {
	const char *text;
	size_t length;
};

static bool drop_suffix(struct span *span, const char *suffix)
{
	size_t length = strlen(suffix);

	if (span->length < length ||
	    memcmp(span->text + span->length - length, suffix, length) != 0)
		return false;
	span->length -= length;
	return true;
}

/* Split @length bytes off the end; NULL if there are fewer. */
static const char *take_end(struct span *span, size_t length)
{
	return span->length < length ? NULL : span->text + (span->length -= length);
}

static bool is_hex(const char *text, size_t length)
{
	return text && strspn(text, "0123456789abcdef") >= length;
}

static void copy(char *to, const char *text, size_t length)
{
	memcpy(to, text, length);
	to[length] = '\0';
}

/* In a slice's name a dash means nesting, so there the kubelet writes underscores. */
static bool read_uuid(const char *text, char *uid)
{
	static const unsigned char groups[] = { 8, 4, 4, 4, 12 };
	size_t at = 0;

	for (size_t i = 0; i < COUNT(groups); at += groups[i++] + 1)
		if (!is_hex(text + at, groups[i]) || (at && !strchr("-_", text[at - 1])))
			return false;
	copy(uid, text, UUID_LENGTH);
	uid[8] = uid[13] = uid[18] = uid[23] = '-';
	return true;
}

/* podUID or kubepods-CLASS-podUID.slice. A static pod has a hash in place of a UUID. */
static bool read_pod(struct span name, char *uid)
{
	drop_suffix(&name, ".slice");
	for (size_t length = HASH_LENGTH; length <= UUID_LENGTH; length += 4) {
		struct span rest = name;
		const char *text = take_end(&rest, length);

		if (!text || !drop_suffix(&rest, "pod") ||
		    (rest.length && !drop_suffix(&rest, "-")))
			continue;
		if (length == UUID_LENGTH)
			return read_uuid(text, uid);
		if (is_hex(text, length)) {
			copy(uid, text, length);
			return true;
		}
	}
	return false;
}

/* On ECS, containerd's ids are TASK-DIGITS, and TASK is a hash. */
static bool read_ecs_container(struct span name, char *id)
{
	size_t digits = name.length - HASH_LENGTH - 1;

	if (name.length <= HASH_LENGTH + 1 || digits > ECS_DIGITS ||
	    !is_hex(name.text, HASH_LENGTH) || name.text[HASH_LENGTH] != '-' ||
	    strspn(name.text + HASH_LENGTH + 1, "0123456789") < digits)
		return false;
	copy(id, name.text, name.length);
	return true;
}

/* ID, RUNTIME-ID[.scope], kata_ID or SLICE:RUNTIME:ID. The scope of conmon, its monitor, is not it.
 */
static bool read_container(struct span name, struct identity *identity)
{
	const char *id;

	drop_suffix(&name, ".scope");
	if (read_ecs_container(name, identity->container_id))
		return true;
	id = take_end(&name, ID_LENGTH);
	if (!is_hex(id, ID_LENGTH) || drop_suffix(&name, "conmon-"))
		return false;
	if (drop_suffix(&name, ":"))
		read_pod((struct span){ name.text, strcspn(name.text, ":") }, identity->pod_uid);
	else if (name.length && !drop_suffix(&name, "-") && !drop_suffix(&name, "kata_"))
		return false;
	copy(identity->container_id, id, ID_LENGTH);
	return true;
}

/* Slices are units too, but they nest, and so are no kind. */
static enum kind read_unit(struct span name, struct identity *identity)
{
	static const char *const types[] = { ".slice",	".service", ".scope",
					     ".socket", ".mount",   ".swap" };

	/* systemd puts an underscore before a name that could clash with a cgroup's files. */
	if (name.text[0] == '_')
		name = (struct span){ name.text + 1, name.length - 1 };
	for (size_t i = 0; i < COUNT(types) && name.length < sizeof(identity->unit); i++) {
		struct span stem = name;

		if (drop_suffix(&stem, types[i]) && stem.length) {
			copy(identity->unit, name.text, name.length);
			return i ? KIND_UNIT : KIND_NONE;
		}
	}
	return KIND_NONE;
}

static enum kind read_component(struct span name, struct identity *identity)
{
	enum kind kind = read_unit(name, identity);

	if (read_container(name, identity))
		return KIND_CONTAINER;
	return read_pod(name, identity->pod_uid) ? KIND_POD : kind;
}

void identify(const char *path, struct identity *identity)
{
	static const char *const names[] = { NULL, "unit", "pod", "container" };
	bool inside[COUNT(names)] = { false };

	identity->unit[0] = identity->pod_uid[0] = identity->container_id[0] = '\0';
	identity->kind = NULL;
	identity->depth = 0;
	while (*(path += strspn(path, "/"))) {
		struct span name = { path, strcspn(path, "/") };
		enum kind kind = read_component(name, identity);

		identity->kind = inside[kind] ? NULL : names[kind];
		inside[kind] = true;
		identity->depth++;
		path += name.length;
	}
}
