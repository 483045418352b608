/* SPDX-License-Identifier: MIT */
/* Reading JSON with json-c, which is loaded on first use. */
#ifndef LIB_TABLES_JSON_H
#define LIB_TABLES_JSON_H

#include "base/error.h"

/* The largest vendor file is about 6 MB, and the deepest nests 5 levels. */
#define PMS_JSON_SIZE_LIMIT (64 << 20)
#define PMS_JSON_DEPTH_LIMIT 32

/* A value lasts as long as its document. NULL stands for null, and for what is not there. */
struct pms_json;
typedef struct json_object pms_json_value;

enum pms_json_kind {
	PMS_JSON_NULL,
	PMS_JSON_SCALAR, /* a number, true or false */
	PMS_JSON_STRING,
	PMS_JSON_ARRAY,
	PMS_JSON_OBJECT,
};

/*
 * A byte-order mark and CRLF are accepted. A syntax error is -EINVAL, and reads
 * "NAME:LINE:COLUMN: cause". Fails with -ELIBACC without json-c, and -EFBIG past the limit.
 */
int pms_json_parse(const char *name, const char *data, size_t length, struct pms_json **result,
		   pmustat_error *error);

/* The same for a file, which may be a pipe. */
int pms_json_read(const char *path, struct pms_json **json, pmustat_error *error);
void pms_json_free(struct pms_json *json);

/* These accept a value of any kind, and give 0 or NULL for the wrong one. */
pms_json_value *pms_json_root(const struct pms_json *json);
enum pms_json_kind pms_json_kind(const struct pms_json *json, pms_json_value *value);
size_t pms_json_count(const struct pms_json *json, pms_json_value *array);
pms_json_value *pms_json_item(const struct pms_json *json, pms_json_value *array, size_t index);

/* A key that is not there as spelled is sought by pms_same_key(). */
pms_json_value *pms_json_member(const struct pms_json *json, pms_json_value *object,
				const char *key);

/* Step through an object's members in order, from all zero. False at the end. */
struct pms_json_cursor {
	const void *place;
	const char *key;
	pms_json_value *value;
};
bool pms_json_next(const struct pms_json *json, pms_json_value *object,
		   struct pms_json_cursor *cursor);

/* The text of a string or a scalar. */
const char *pms_json_string(const struct pms_json *json, pms_json_value *value);

/* The text of a member that is a string or a scalar. */
const char *pms_json_text(const struct pms_json *json, pms_json_value *object, const char *key);

/* The number of bytes of UTF-8's byte-order mark at @data: 3 or 0. */
size_t pms_mark_length(const char *data, size_t length);

/* The error for a file past PMS_JSON_SIZE_LIMIT. */
int pms_too_large(const char *name, pmustat_error *error);

#endif
