// SPDX-License-Identifier: MIT
/* Reading a baseline, and trusting nothing in it. */
#include <errno.h>
#include <math.h>
#include <private/json_c.h>

#include "common/fail.h"
#include "compare/baseline.h"
#include "compare/functions.h"

/* Above what MOST_VALUES can fill. */
#define SIZE_LIMIT_MB 512
#define MOST_SERIES 100000
#define REMEDY "make a baseline with `pmustat compare --save`"

struct reader {
	const char *name;
	char place[64]; /* the object being read, as a prefix for its keys */
	size_t values, series;
};

static size_t count_lines(const char *text, size_t length)
{
	size_t lines = 0;

	while (length--)
		lines += text[length] == '\n';
	return lines;
}

/* Piece by piece, so that the wrong file is refused at once however large it is. */
static int parse(FILE *file, const char *name, json_tokener *tokener, json_object **root)
{
	enum json_tokener_error error = json_tokener_continue;
	size_t line = 1, total = 0, length;
	char piece[16384];

	while ((length = fread(piece, 1, sizeof(piece) - 1, file))) {
		size_t at = !total && length >= 3 && !memcmp(piece, "\xef\xbb\xbf", 3) ? 3 : 0;

		piece[length] = '\0';
		total += length;
		if (total > (size_t)SIZE_LIMIT_MB << 20)
			return fail("%s is over %d MiB; " REMEDY, name, SIZE_LIMIT_MB);
		if (error == json_tokener_continue) {
			json_tokener_set_flags(tokener, pms_json_flags(json_c_version_num(),
								       piece + at, length - at));
			*root = json_tokener_parse_ex(tokener, piece + at, (int)(length - at));
			error = json_tokener_get_error(tokener);
			at += json_tokener_get_parse_end(tokener);
		}
		if (error == json_tokener_success && at < length &&
		    (at += strspn(piece + at, " \t\r\n")) < length)
			error = json_tokener_error_parse_unexpected;
		line += count_lines(piece, at < length ? at : length);
		if (error != json_tokener_success && error != json_tokener_continue)
			return fail("%s:%zu: not JSON in UTF-8 (%s); " REMEDY, name, line,
				    json_tokener_error_desc(error));
	}
	if (ferror(file))
		return fail("cannot read %s: %s", name, strerror(errno));
	if (error == json_tokener_continue)
		return fail("%s is %s; " REMEDY, name, total ? "cut short" : "empty");
	return 0;
}

static int damaged(const struct reader *reader, const char *key, const char *expected)
{
	return fail("%s is damaged: %s%s should be %s; " REMEDY, reader->name, reader->place, key,
		    expected);
}

static json_object *member(json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

/* NULL unless it is a string that C can hold. */
static const char *text_of(json_object *value)
{
	const char *text =
		json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;

	return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

/* json-c turns an integer that is too long into the nearest that it can hold. */
static bool number_of(json_object *value, double *number)
{
	*number = json_object_get_double(value);
	if (json_object_is_type(value, json_type_int))
		return *number > -0x1p63 && *number < 0x1p64;
	return json_object_is_type(value, json_type_double) && fabs(*number) <= LARGEST_VALUE;
}

static int read_text(const struct reader *reader, json_object *object, const char *key,
		     char **field)
{
	const char *text = text_of(member(object, key));

	return text ? set_text(field, text) : damaged(reader, key, "text");
}

static int read_list(const struct reader *reader, json_object *object, const char *key,
		     json_object **list, size_t *count)
{
	*list = member(object, key);
	if (!json_object_is_type(*list, json_type_array))
		return damaged(reader, key, "a list");
	*count = json_object_array_length(*list);
	return 0;
}

static int read_names(const struct reader *reader, json_object *root, const char *key,
		      struct names *names)
{
	json_object *list;
	size_t count = 0;

	if (read_list(reader, root, key, &list, &count) ||
	    !(names->name = allocate(count, sizeof(*names->name))))
		return EXIT_OWN;
	for (; names->count < count; names->count++) {
		const char *text = text_of(json_object_array_get_idx(list, names->count));

		if (!text)
			return damaged(reader, key, "a list of texts");
		if (set_text(&names->name[names->count], text))
			return EXIT_OWN;
	}
	return 0;
}

static int read_status(const struct reader *reader, json_object *object, struct series *series)
{
	const char *text = text_of(member(object, "status"));

	for (series->status = 0; text && series->status < PMUSTAT_STATUS_COUNT; series->status++)
		if (!strcmp(text, pmustat_status_name(series->status)))
			return set_text(&series->reason, text_of(member(object, "reason")));
	return damaged(reader, "status", "a status, such as \"exact\"");
}

static int read_functions(const struct reader *reader, json_object *object,
			  struct functions *functions)
{
	if (!object)
		return 0;
	if (!json_object_is_type(object, json_type_object))
		return damaged(reader, "functions", "an object");
	functions->function =
		allocate(json_object_object_length(object), sizeof(*functions->function));
	if (!functions->function)
		return EXIT_OWN;
	json_object_object_foreach(object, name, count)
	{
		struct function *function = &functions->function[functions->count++];

		if (!number_of(count, &function->count))
			return damaged(reader, "functions", "a number for each name");
		if (set_text(&function->name, name))
			return EXIT_OWN;
	}
	functions_sort(functions);
	return 0;
}

static int read_series(struct reader *reader, json_object *object, struct series *series)
{
	json_object *list;
	size_t count = 0;

	if (read_text(reader, object, "name", &series->name) ||
	    read_text(reader, object, "unit", &series->unit) ||
	    set_text(&series->definition, text_of(member(object, "definition"))) ||
	    set_text(&series->digest, text_of(member(object, "digest"))) ||
	    set_text(&series->label_kind, text_of(member(object, "kind"))) ||
	    read_status(reader, object, series) ||
	    read_functions(reader, member(object, "functions"), &series->functions) ||
	    read_list(reader, object, "values", &list, &count))
		return EXIT_OWN;
	if (!number_of(member(object, "step"), &series->step) || series->step < 0)
		return damaged(reader, "step", "a number from 0 up");
	reader->values += count;
	if (reader->values > MOST_VALUES)
		return fail("%s has more than %d values", reader->name, MOST_VALUES);
	if (series_reserve(series, count))
		return EXIT_OWN;
	for (; series->count < count; series->count++)
		if (!number_of(json_object_array_get_idx(list, series->count),
			       &series->value[series->count]))
			return damaged(reader, "values", "a list of numbers");
	return 0;
}

static int read_result(struct reader *reader, json_object *object, size_t index,
		       struct result *result)
{
	json_object *list;
	size_t count = 0;

	snprintf(reader->place, sizeof(reader->place), "commands[%zu].", index);
	if (read_text(reader, object, "command", &result->command) ||
	    read_list(reader, object, "series", &list, &count))
		return EXIT_OWN;
	reader->series += count;
	if (reader->series > MOST_SERIES)
		return fail("%s has more than %d series", reader->name, MOST_SERIES);
	result->series = allocate(count, sizeof(*result->series));
	if (!result->series)
		return EXIT_OWN;
	result->series_count = count;
	for (size_t i = 0; i < count; i++) {
		snprintf(reader->place, sizeof(reader->place), "commands[%zu].series[%zu].", index,
			 i);
		if (read_series(reader, json_object_array_get_idx(list, i), &result->series[i]))
			return EXIT_OWN;
	}
	return 0;
}

static int check_version(const struct reader *reader, json_object *root)
{
	const char *format = text_of(member(root, "format"));
	double version;

	if (!format || strcmp(format, BASELINE_FORMAT) != 0)
		return fail("%s is not a baseline; " REMEDY, reader->name);
	if (!number_of(member(root, "version"), &version) || version < 1 ||
	    version != floor(version))
		return damaged(reader, "version", "a whole number from 1 up");
	if (version > BASELINE_VERSION)
		return fail("%s has format version %g, and this pmustat reads up to %d; upgrade "
			    "pmustat, or save the baseline again",
			    reader->name, version, BASELINE_VERSION);
	return 0;
}

static int read_record(struct reader *reader, json_object *root, struct record *record)
{
	json_object *list;
	size_t count = 0;

	if (check_version(reader, root) || read_text(reader, root, "date", &record->date) ||
	    read_text(reader, root, "machine", &record->machine) ||
	    set_text(&record->simulator, text_of(member(root, "simulator"))) ||
	    read_names(reader, root, "events", &record->events) ||
	    read_names(reader, root, "metrics", &record->metrics) ||
	    read_list(reader, root, "commands", &list, &count))
		return EXIT_OWN;
	if (!count)
		return damaged(reader, "commands", "a list of at least one command");
	record->result = allocate(count, sizeof(*record->result));
	if (!record->result)
		return EXIT_OWN;
	record->result_count = count;
	for (size_t i = 0; i < count; i++)
		if (read_result(reader, json_object_array_get_idx(list, i), i, &record->result[i]))
			return EXIT_OWN;
	return 0;
}

int baseline_read(FILE *file, const char *name, struct record *record)
{
	json_tokener *tokener = json_tokener_new();
	struct reader reader = { .name = name };
	json_object *root = NULL;
	int status;

	if (!tokener)
		return fail("out of memory");
	status = parse(file, name, tokener, &root);
	if (!status)
		status = read_record(&reader, root, record);
	json_object_put(root);
	json_tokener_free(tokener);
	return status;
}

int baseline_load(const char *path, struct record *record)
{
	FILE *file = fopen(path, "re");
	int status;

	if (!file)
		return fail("cannot read %s: %s; " REMEDY, path, strerror(errno));
	status = baseline_read(file, path, record);
	fclose(file);
	return status;
}
