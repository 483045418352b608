// SPDX-License-Identifier: MIT
/* Reading Arm's telemetry specifications. */
#include "tables/arm.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "tables/formula.h"
#include "tables/tables.h"

#define MIDR_PART(midr) ((midr) >> 4 & 0xfff)

struct translation {
	const struct pms_json *json;
	struct pms_buffer *text;
};

/* The value at the end of a path of keys from the root; the path ends with NULL. */
static pms_json_value *at_path(const struct pms_json *json, const char *const *keys)
{
	pms_json_value *value = pms_json_root(json);

	while (*keys)
		value = pms_json_member(json, value, *keys++);
	return value;
}

#define AT(json, ...) at_path(json, (const char *const[]){ __VA_ARGS__, NULL })

bool pms_arm_describes(const struct pms_json *json, const char *id)
{
	const char *text = pms_json_string(json, AT(json, "product_configuration", "part_num"));
	uint64_t part, midr;

	if (!id || !text || pms_parse_u64(text, &part) < 0)
		return true;
	/* Arm's V3AE has the specification of V3. */
	return !pms_parse_u64(id, &midr) &&
	       (MIDR_PART(midr) == part || (MIDR_PART(midr) == 0xd83 && part == 0xd84));
}

static uint64_t number_at(const struct pms_json *json, pms_json_value *object, const char *key)
{
	const char *text = pms_json_text(json, object, key);
	uint64_t number;

	return text && !pms_parse_u64(text, &number) ? number : 0;
}

/* A specification has each field. A plain list of events has the implementer and part as cpuid. */
uint64_t pms_arm_midr(const struct pms_json *json)
{
	pms_json_value *product = AT(json, "product_configuration");
	uint64_t id = number_at(json, pms_json_root(json), "cpuid");
	uint64_t maker = id ? id >> 12 : number_at(json, product, "implementer");
	uint64_t part = id ? id & 0xfff : number_at(json, product, "part_num");

	if (!maker || maker > 0xff || !part || part > 0xfff)
		return 0;
	return maker << 24 | (number_at(json, product, "major_revision") & 0xf) << 20 | 0xf << 16 |
	       part << 4 | (number_at(json, product, "minor_revision") & 0xf);
}

const char *pms_arm_product(const struct pms_json *json)
{
	const char *name = pms_json_string(json, AT(json, "product_configuration", "product_name"));

	return name ? name : "another core";
}

/* Events go by their codes, since sysfs names only the commonest. */
static size_t write_word(void *context, const char *word, const char *rest)
{
	const struct translation *to = context;
	const char *text = pms_json_string(to->json, AT(to->json, "events", word, "code"));
	uint64_t code;

	(void)rest;
	if (text && !pms_parse_u64(text, &code))
		pms_buffer_printf(to->text, "@event=%#" PRIx64 ",name=%s@", code, word);
	else
		pms_buffer_printf(to->text, "%s", word);
	return 0;
}

static bool lists(const struct pms_json *json, pms_json_value *object, const char *key,
		  const char *name)
{
	pms_json_value *list = pms_json_member(json, object, key);

	for (size_t i = 0; i < pms_json_count(json, list); i++) {
		const char *item = pms_json_string(json, pms_json_item(json, list, i));

		if (item && !strcmp(item, name))
			return true;
	}
	return false;
}

static const char *topic_of(const struct pms_json *json, const char *event)
{
	pms_json_value *groups = AT(json, "groups", "function");

	for (struct pms_json_cursor group = { 0 }; pms_json_next(json, groups, &group);)
		if (lists(json, group.value, "events", event))
			return group.key;
	return "core";
}

bool pms_arm_next_event(const struct pms_json *json, struct pms_arm_cursor *cursor,
			struct pms_arm_event *event)
{
	pms_json_value *events = AT(json, "events"), *value;
	const char *name;

	if (cursor->index < pms_json_count(json, events)) {
		value = pms_json_item(json, events, cursor->index++);
		name = pms_json_text(json, value, "name");
	} else if (pms_json_next(json, events, &cursor->member)) {
		value = cursor->member.value;
		name = cursor->member.key;
	} else {
		return false;
	}
	*event = (struct pms_arm_event){ .name = name,
					 .code = pms_json_text(json, value, "code"),
					 .long_description =
						 pms_json_text(json, value, "description"),
					 .topic = name ? topic_of(json, name) : NULL };
	event->description = pms_json_text(json, value, "title") ?: event->long_description;
	return true;
}

static pms_string write_groups(const struct pms_json *json, const char *name,
			       struct pms_buffer *text)
{
	pms_json_value *groups = AT(json, "groups", "metrics");
	pms_json_value *tree =
		AT(json, "methodologies", "topdown_methodology", "decision_tree", "metrics");
	pms_string start = text->size;

	for (struct pms_json_cursor group = { 0 }; pms_json_next(json, groups, &group);)
		if (lists(json, group.value, "metrics", name))
			pms_buffer_printf(text, "%s;", group.key);
	for (size_t i = 0; i < pms_json_count(json, tree); i++) {
		pms_json_value *node = pms_json_item(json, tree, i);
		const char *parent = pms_json_text(json, node, "name");

		if (parent && lists(json, node, "next_items", name))
			pms_buffer_printf(text, "%s" PMS_CHILDREN_SUFFIX ";", parent);
	}
	pms_buffer_add(text, "", 1);
	return start;
}

void pms_arm_metric(const struct pms_json *json, const struct pms_json_cursor *member,
		    struct pms_buffer *strings, struct pms_table_metric *metric)
{
	struct translation to = { json, strings };

	metric->name = pms_buffer_string(strings, member->key);
	metric->description =
		pms_buffer_string(strings, pms_json_text(json, member->value, "description"));
	metric->scale_unit =
		pms_buffer_string(strings, pms_json_text(json, member->value, "units"));
	metric->groups = write_groups(json, member->key, strings);
	metric->expression = pms_rewrite_formula(
		strings, pms_json_text(json, member->value, "formula"), write_word, &to);
}
