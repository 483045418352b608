// SPDX-License-Identifier: MIT
/* JSON documents, and errors that give the place. */
#include "tables/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/lazy.h"
#include "base/text.h"

size_t pms_mark_length(const char *data, size_t length)
{
	return length >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;
}

int pms_too_large(const char *name, pmustat_error *error)
{
	return pms_fail(error, -EFBIG, "%s: larger than the limit of %d MiB", name,
			PMS_JSON_SIZE_LIMIT >> 20);
}

int pms_json_read(const char *path, struct pms_json **json, pmustat_error *error)
{
	size_t length;
	char *data;
	int ret = pms_read_file(AT_FDCWD, path, PMS_JSON_SIZE_LIMIT, &data, &length);

	if (ret == -EFBIG)
		return pms_too_large(path, error);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read %s", path);
	ret = pms_json_parse(path, data, length, json, error);
	free(data);
	return ret;
}

#if PMS_HAVE_JSON
#include <private/json_c.h>

/* clang-format off */
#define JSON_CALLS(X) \
	X(json_tokener_new_ex) X(json_tokener_set_flags) X(json_tokener_parse_ex) \
	X(json_tokener_get_error) X(json_tokener_get_parse_end) X(json_tokener_error_desc) \
	X(json_tokener_free) X(json_object_put) X(json_object_get_type) \
	X(json_object_array_length) X(json_object_array_get_idx) X(json_object_object_get) \
	X(json_object_get_string) X(json_object_get_object) X(json_c_version_num)
/* clang-format on */

struct pms_json {
	struct {
		JSON_CALLS(PMS_LAZY_FIELD)
	} call;
	pms_json_value *root;
};

static int fail_at(const char *name, const char *data, size_t offset, const char *cause,
		   pmustat_error *error)
{
	size_t line = 1, column = 1;

	for (size_t i = 0; i < offset; i++) {
		line += data[i] == '\n';
		/* Editors count characters, so UTF-8's continuation bytes take no column. */
		column = data[i] == '\n' ? 1 : column + ((data[i] & 0xc0) != 0x80);
	}
	return pms_fail(error, -EINVAL, "%s:%zu:%zu: not valid JSON: %s", name, line, column,
			cause);
}

/*
 * json-c 0.16 crashes, or drops a member without a word, when an allocation fails. So see first
 * that there is room for all that it may take. The figures are its blocks on a 64-bit machine.
 */
static bool has_room_to_parse(const char *data, size_t length)
{
	static const uint16_t cost[256] = { ['{'] = 900, ['['] = 500, [':'] = 200, [','] = 130 };
	uint64_t bytes = (256 << 10) + 4 * (uint64_t)length;
	void *volatile room;
	bool found;

	for (size_t i = 0; i < length; i++)
		bytes += cost[(unsigned char)data[i]];
	room = bytes == (size_t)bytes ? malloc(bytes) : NULL;
	found = room;
	free(room);
	return found;
}

static int parse(struct pms_json *json, const char *name, const char *data, size_t length,
		 pmustat_error *error)
{
	struct json_tokener *tokener;
	enum json_tokener_error problem;
	size_t end;

	if (!has_room_to_parse(data, length))
		return pms_fail(error, -ENOMEM, "%s: there is not enough memory to read it", name);
	tokener = json->call.json_tokener_new_ex(PMS_JSON_DEPTH_LIMIT);
	if (!tokener)
		return pms_no_memory(error);
	json->call.json_tokener_set_flags(
		tokener, pms_json_flags(json->call.json_c_version_num(), data, length));
	json->root = json->call.json_tokener_parse_ex(tokener, data, (int)length);
	problem = json->call.json_tokener_get_error(tokener);
	end = json->call.json_tokener_get_parse_end(tokener);
	json->call.json_tokener_free(tokener);
	if (json->root && end < length && !strchr(" \t\r\n", data[end]))
		problem = json_tokener_error_parse_unexpected;
	if (problem == json_tokener_continue)
		return fail_at(name, data, length, "it ends too soon", error);
	if (problem == json_tokener_error_depth)
		return pms_fail(error, -E2BIG, "%s: nested deeper than the limit of %d", name,
				PMS_JSON_DEPTH_LIMIT);
	if (problem != json_tokener_success)
		return fail_at(name, data, end, json->call.json_tokener_error_desc(problem), error);
	/* json-c also gives null when it cannot make a locale. */
	return json->root || data[strspn(data, " \t\r\n")] == 'n' ? 0 : pms_no_memory(error);
}

int pms_json_parse(const char *name, const char *data, size_t length, struct pms_json **result,
		   pmustat_error *error)
{
	size_t mark = pms_mark_length(data, length);
	const char *zero = memchr(data, '\0', length);
	struct pms_json *json;
	int ret;

	if (length > PMS_JSON_SIZE_LIMIT)
		return pms_too_large(name, error);
	if (zero) {
		ret = fail_at(name, data + mark, zero - data - mark, "it holds a zero byte", error);
		pms_remedy(error, "save it as UTF-8");
		return ret;
	}
	json = calloc(1, sizeof(*json));
	if (!json)
		return pms_no_memory(error);
	ret = pms_lazy_load("libjson-c.so.5", "libjson-c5", JSON_CALLS(PMS_LAZY_NAME), &json->call,
			    error);
	if (!ret)
		ret = parse(json, name, data + mark, length - mark, error);
	if (ret < 0) {
		pms_json_free(json);
		return ret;
	}
	*result = json;
	return 0;
}

void pms_json_free(struct pms_json *json)
{
	if (json && json->root)
		json->call.json_object_put(json->root);
	free(json);
}

pms_json_value *pms_json_root(const struct pms_json *json)
{
	return json->root;
}

enum pms_json_kind pms_json_kind(const struct pms_json *json, pms_json_value *value)
{
	switch (json->call.json_object_get_type(value)) {
	case json_type_null:
		return PMS_JSON_NULL;
	case json_type_string:
		return PMS_JSON_STRING;
	case json_type_array:
		return PMS_JSON_ARRAY;
	case json_type_object:
		return PMS_JSON_OBJECT;
	default:
		return PMS_JSON_SCALAR;
	}
}

size_t pms_json_count(const struct pms_json *json, pms_json_value *array)
{
	if (pms_json_kind(json, array) != PMS_JSON_ARRAY)
		return 0;
	return json->call.json_object_array_length(array);
}

pms_json_value *pms_json_item(const struct pms_json *json, pms_json_value *array, size_t index)
{
	if (index >= pms_json_count(json, array))
		return NULL;
	return json->call.json_object_array_get_idx(array, index);
}

bool pms_json_next(const struct pms_json *json, pms_json_value *object,
		   struct pms_json_cursor *cursor)
{
	const struct lh_table *members = json->call.json_object_get_object(object);
	const struct lh_entry *member = cursor->place;

	member = member ? member->next : members ? members->head : NULL;
	if (member)
		*cursor =
			(struct pms_json_cursor){ member, lh_entry_k(member), lh_entry_v(member) };
	return member;
}

pms_json_value *pms_json_member(const struct pms_json *json, pms_json_value *object,
				const char *key)
{
	pms_json_value *value = json->call.json_object_object_get(object, key);

	for (struct pms_json_cursor member = { 0 }; !value && pms_json_next(json, object, &member);)
		if (pms_same_key(member.key, key))
			value = member.value;
	return value;
}

const char *pms_json_string(const struct pms_json *json, pms_json_value *value)
{
	enum pms_json_kind kind = pms_json_kind(json, value);

	if (kind != PMS_JSON_STRING && kind != PMS_JSON_SCALAR)
		return NULL;
	return json->call.json_object_get_string(value);
}

#else

int pms_json_parse(const char *name, const char *data, size_t length, struct pms_json **result,
		   pmustat_error *error)
{
	(void)data, (void)length, (void)result;
	pms_error_set(error, -ELIBACC, false, "cannot read %s: this build has no JSON", name);
	pms_remedy(error, "build with -Djson=enabled");
	return -ELIBACC;
}

/* No document can exist in this build, so these have nothing to look at. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void pms_json_free(struct pms_json *json)
{
}

pms_json_value *pms_json_root(const struct pms_json *json)
{
	return NULL;
}

enum pms_json_kind pms_json_kind(const struct pms_json *json, pms_json_value *value)
{
	return PMS_JSON_NULL;
}

size_t pms_json_count(const struct pms_json *json, pms_json_value *array)
{
	return 0;
}

pms_json_value *pms_json_item(const struct pms_json *json, pms_json_value *array, size_t index)
{
	return NULL;
}

pms_json_value *pms_json_member(const struct pms_json *json, pms_json_value *object,
				const char *key)
{
	return NULL;
}

bool pms_json_next(const struct pms_json *json, pms_json_value *object,
		   struct pms_json_cursor *cursor)
{
	return false;
}

const char *pms_json_string(const struct pms_json *json, pms_json_value *value)
{
	return NULL;
}
#endif

const char *pms_json_text(const struct pms_json *json, pms_json_value *object, const char *key)
{
	return pms_json_string(json, pms_json_member(json, object, key));
}
