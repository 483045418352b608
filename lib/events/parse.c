// SPDX-License-Identifier: MIT
/* perf's event syntax: lists, groups, terms and modifiers. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "events/arc.h"
#include "events/arm.h"
#include "events/modifiers.h"
#include "events/placement.h"
#include "events/spec.h"
#include "probes/named.h"

#define EVENT_LENGTH_LIMIT 2048

struct parser {
	struct pms_spec spec;
	const char *text, *at;
	const char *group_modifiers;
	struct pms_event_placement placement; /* of the event at hand */
	unsigned int bundle;
};

static int here(const struct parser *parser)
{
	return (int)(parser->at - parser->text);
}

static int fail_at(const struct parser *parser, int offset, const char *message)
{
	pms_error_set(parser->spec.error, -EINVAL, false, "%s", message);
	if (parser->spec.error)
		parser->spec.error->offset = offset;
	return -EINVAL;
}

static bool is_breakpoint(const char *text)
{
	return pms_starts_with_any_case(text, "mem:") && isdigit((unsigned char)text[4]);
}

/* A probe's slashes are a path's, and its name may have commas, as in f<int, int>. */
static const char *probe_end(const char *text)
{
	for (int depth = 0; *text && (depth > 0 || !strchr(",{}", *text)); text++)
		depth += !!strchr("<(", *text) - !!strchr(">)", *text);
	return text;
}

/* Where the event at @text ends. Commas between its slashes are its own. */
static const char *event_end(const char *text)
{
	bool in_terms = false, quoted = false, breakpoint = is_breakpoint(text);

	if (pms_is_probe_name(text))
		return probe_end(text);
	for (; *text && (in_terms || !strchr(",{}", *text)); text++) {
		if (in_terms && *text == '\'')
			quoted = !quoted;
		else if (*text == '/' && !quoted &&
			 !(breakpoint && !in_terms && isdigit((unsigned char)text[1])))
			in_terms = !in_terms;
	}
	return text;
}

/* A copy without the spaces that people put around punctuation. */
static char *compact(struct pms_arena *arena, const char *start, const char *end)
{
	char *copy = pms_arena_alloc(arena, end - start + 1, 1), *to = copy;
	bool quoted = false;

	for (const char *at = start; copy && at < end; at++) {
		const char *next = pms_skip_space(at);

		quoted ^= *at == '\'';
		if (next == at || quoted)
			*to++ = *at;
		else if (next < end && to > copy && !strchr(",=/:", to[-1]) &&
			 !strchr(",=/:", *next))
			*to++ = ' ';
		if (next > at && !quoted)
			at = next - 1;
	}
	return copy;
}

/* Split "/TERMS/MODIFIERS" or ":MODIFIERS", which starts at @tail, off the head. */
static int split_tail(struct parser *parser, char *tail, const char **modifiers)
{
	struct pms_spec *spec = &parser->spec;
	char *rest = tail;
	int ret = 0;

	spec->has_terms = *tail == '/';
	spec->terms.count = 0;
	if (spec->has_terms) {
		rest = strrchr(tail, '/');
		if (rest == tail)
			return fail_at(parser, spec->offset + (int)(tail - spec->head),
				       "this '/' is not closed: write PMU/TERMS/");
		*rest++ = '\0';
		ret = pms_terms_split(tail + 1, spec->offset + (int)(tail + 1 - spec->head),
				      &spec->terms, spec->error);
	}
	rest += *rest == ':';
	*modifiers = *rest ? rest : "";
	if (!ret)
		ret = pms_modifiers_check(rest, spec->offset + (int)(rest - spec->head),
					  spec->error);
	*tail = '\0';
	return ret;
}

/* A colon may start modifiers, or belong to a tracepoint's or to libpfm4's name. */
static char *find_tail(char *text)
{
	char *slash = strchr(text, '/'), *colon = strrchr(text, ':');
	struct pms_generic generic;
	bool after_generic;
	uint64_t raw;

	if (slash || !colon)
		return slash ? slash : strchr(text, '\0');
	*colon = '\0';
	after_generic = pms_generic_find(text, &generic) ||
			(pms_parse_raw(text, &raw) && strpbrk(text, "0123456789"));
	*colon = ':';
	return after_generic || !colon[1] || pms_are_modifiers(colon + 1) ? colon
									  : strchr(text, '\0');
}

static const char *take_given_name(struct pms_terms *terms)
{
	char *name = NULL;

	for (size_t i = 0; i < terms->count; i++) {
		struct pms_term *term = &terms->term[i];

		if (strcasecmp(term->name, "name") != 0 || !term->value)
			continue;
		term->used = true;
		name = term->value + (*term->value == '\'');
		if (pms_ends_with(name, "'"))
			name[strlen(name) - 1] = '\0';
	}
	return name && *name ? name : NULL;
}

static int finish_part(const struct pms_spec *spec, struct pms_part *part)
{
	unsigned int *flags = &part->encoding.flags;
	int ret = pms_arm_read_events(part);

	/* While an event that includes guests is open, no guest with a mediated PMU can start. */
	if (part->pmu && part->pmu->core && spec->host->mediated && !(*flags & PMS_GUESTS_CHOSEN))
		*flags |= PMS_EXCLUDE_GUEST;
	return ret < 0 ? pms_pmu_fail(part->pmu, ret, spec->error) : 0;
}

/* The event's modifiers with the plan's modes, if those apply. NULL if memory runs out. */
static const char *with_modes(const struct parser *parser, struct pms_event *event, const char *own)
{
	const char *modes = parser->spec.events->modes;

	if (!modes || event->info.machine || strpbrk(own, "ukh") ||
	    strpbrk(parser->group_modifiers, "ukh"))
		return own;
	if (!event->info.clock)
		return pms_arena_printf(parser->spec.arena, "%s%s", own, modes);
	event->reason = "the kernel's clocks count user and kernel time alike";
	return own;
}

/* perf writes these with the modifiers of the events around them, which mean nothing here. */
static bool ignores_modifiers(const struct pms_event *event)
{
	return (event->kind >= PMS_EVENT_DURATION && event->kind <= PMS_EVENT_SYSTEM_TIME) ||
	       event->kind == PMS_EVENT_CONSTANT;
}

static int finish_event(struct parser *parser, struct pms_event *event, const char *name,
			const char *modifiers)
{
	struct pms_spec *spec = &parser->spec;
	const char *group = parser->group_modifiers;
	int ret;

	if (event->kind == PMS_EVENT_PERF) {
		const char *own = with_modes(parser, event, modifiers);

		if (!own)
			return pms_no_memory(spec->error);
		pms_modifiers_apply(event, own, group);
		event->bundle = parser->bundle;
		event->placement = parser->placement;
	} else if (*modifiers && !ignores_modifiers(event)) {
		return fail_at(parser, spec->offset, "this event takes no modifiers");
	} else if (parser->placement.cpus || parser->placement.per_core) {
		return fail_at(parser, spec->offset, "this event takes neither cpu nor percore");
	}
	for (struct pms_part *part = event->parts; part; part = part->next) {
		ret = finish_part(spec, part);
		if (ret < 0)
			return ret;
	}
	ret = pms_arc_adjust(event);
	if (ret < 0)
		return pms_pmu_fail(event->parts->pmu, ret, spec->error);
	event->info.group = parser->bundle;
	event->info.named = name;
	event->own_name = name ?: event->info.name;
	if (name)
		event->info.name = name;
	else if (event->bundle && !event->info.clock && strpbrk(group, "ukhGHI"))
		event->info.name =
			pms_arena_printf(spec->arena, "%s%s%s", event->info.name,
					 *modifiers || spec->has_terms ? "" : ":", group);
	return event->info.name ? 0 : pms_no_memory(spec->error);
}

static int resolve_event(struct parser *parser)
{
	struct pms_spec *spec = &parser->spec;
	bool breakpoint = is_breakpoint(spec->head);
	char *tail = breakpoint ? spec->head + strlen("mem:") : find_tail(spec->head);
	const char *modifiers = "", *name;
	int ret = breakpoint ? pms_resolve_breakpoint(spec, &tail) : 0;

	if (!ret && *tail && !strchr("/:", *tail))
		ret = fail_at(parser, spec->offset + (int)(tail - spec->head),
			      "a ':' is missing here");
	if (!ret)
		ret = split_tail(parser, tail, &modifiers);
	if (!ret)
		ret = pms_take_placement(spec, &parser->placement);
	if (ret < 0)
		return ret;
	name = take_given_name(&spec->terms);
	if (breakpoint)
		ret = pms_terms_encode(NULL, NULL, &spec->terms, &(struct pms_encoding){ 0 },
				       spec->error);
	else
		ret = pms_resolve(spec);
	for (size_t i = spec->first; !ret && i < spec->events->count; i++)
		ret = finish_event(parser, spec->events->event[i], name, modifiers);
	return ret;
}

/* A probe has no terms or modifiers, and its spaces matter. */
static int resolve_probe(struct parser *parser, const char *text, size_t length)
{
	struct pms_spec *spec = &parser->spec;
	int ret;

	spec->label = spec->head = pms_arena_strndup(spec->arena, text, length);
	if (!spec->head)
		return pms_no_memory(spec->error);
	pms_trim(spec->head);
	ret = pms_resolve_probe(spec);
	for (size_t i = spec->first; !ret && i < spec->events->count; i++)
		spec->events->event[i]->bundle = parser->bundle;
	return ret;
}

static int parse_event(struct parser *parser)
{
	struct pms_spec *spec = &parser->spec;
	const char *end = event_end(parser->at);
	int ret;

	spec->offset = here(parser);
	spec->first = spec->events->count;
	if (end == parser->at)
		return fail_at(parser, spec->offset, "an event is missing here");
	if (end - parser->at > EVENT_LENGTH_LIMIT)
		return fail_at(parser, spec->offset, "an event is longer than 2048 characters");
	spec->label = compact(spec->arena, parser->at, end);
	spec->head = spec->label ? pms_arena_strdup(spec->arena, spec->label) : NULL;
	if (!spec->head)
		return pms_no_memory(spec->error);
	ret = pms_is_probe_name(parser->at) ? resolve_probe(parser, parser->at, end - parser->at)
					    : resolve_event(parser);
	parser->at = end;
	if (ret < 0 && spec->error && spec->error->offset < 0)
		spec->error->offset = spec->offset;
	return ret;
}

/* Step over spaces and then @c, if that is next. */
static bool take(struct parser *parser, char c)
{
	parser->at = pms_skip_space(parser->at);
	if (*parser->at != c)
		return false;
	parser->at++;
	parser->at = pms_skip_space(parser->at);
	return true;
}

/* The members need the group's modifiers, so those are read first. */
static int parse_group(struct parser *parser, int opening)
{
	const char *closing = event_end(parser->at), *end;
	char *modifiers;
	int ret;

	while (*closing == ',')
		closing = event_end(pms_skip_space(closing + 1));
	if (*closing == '{')
		return fail_at(parser, (int)(closing - parser->text), "groups cannot be nested");
	if (*closing != '}')
		return fail_at(parser, opening, "this '{' is not closed");
	end = closing + strcspn(closing, ",");
	modifiers = compact(parser->spec.arena, closing + 1, end);
	if (!modifiers)
		return pms_no_memory(parser->spec.error);
	if (*modifiers && *modifiers++ != ':')
		return fail_at(parser, (int)(closing + 1 - parser->text),
			       "a ',' or ':' is missing here");
	ret = pms_modifiers_check(modifiers, (int)(closing + 2 - parser->text), parser->spec.error);
	parser->group_modifiers = modifiers;
	parser->bundle = ++parser->spec.events->bundles;
	while (!ret && !(ret = parse_event(parser)) && take(parser, ','))
		;
	parser->group_modifiers = "";
	parser->bundle = 0;
	parser->at = end;
	return ret;
}

static int parse_item(struct parser *parser)
{
	const char *end;

	parser->at = pms_skip_space(parser->at);
	end = event_end(parser->at);
	if (*end != '{')
		return parse_event(parser);
	/* perf allows a name before the brace, and makes no use of it. */
	while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
		parser->at++;
	if (!take(parser, '{'))
		return fail_at(parser, (int)(end - parser->text), "a ',' is missing here");
	return parse_group(parser, (int)(end - parser->text));
}

int pms_events_parse(pmustat_host *host, struct pms_arena *arena, const char *text,
		     struct pms_pmu *core, struct pms_events *events, pmustat_error *error)
{
	struct parser parser = {
		.spec = { .host = host,
			  .arena = arena,
			  .events = events,
			  .core = core,
			  .error = error },
		.text = text,
		.at = text,
		.group_modifiers = "",
	};
	size_t before = events->count;
	int ret;

	while (!(ret = parse_item(&parser)) && take(&parser, ','))
		;
	if (!ret && *parser.at)
		ret = fail_at(&parser, here(&parser), "this '}' closes no group");
	if (ret < 0)
		events->count = before;
	return ret;
}
