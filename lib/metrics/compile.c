// SPDX-License-Identifier: MIT
/* Giving the names in a formula their meaning: other metrics, events and facts of the machine. */
#include "metrics/compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/cpuid.h"
#include "metrics/digest.h"
#include "metrics/literal.h"
#include "metrics/probe.h"
#include "metrics/topdown.h"

#define NESTING_LIMIT 100
#define NUMBER_LIMIT 1024
#define EVENT_SIZE 1024

struct compiler {
	struct pms_catalog *catalog;
	struct pms_compiled *result;
	unsigned int id;	     /* one compilation may start another */
	struct pms_pmu *hybrid_core; /* the result's, unless it is the only kind */
	struct pms_expr expr;
	struct pms_definition *stack[NESTING_LIMIT];
	unsigned int depth;
	bool in_threshold;
	bool shallow; /* names stay names */
	bool located; /* the error has its place already */
};

static int resolve(void *context, enum pms_mention mention, const char *name, pmustat_error *error);
static int exists(void *context, const char *name);

static struct pms_definition *current(const struct compiler *compiler)
{
	return compiler->stack[compiler->depth - 1];
}

static int cannot_look_up(const char *name, int code, pmustat_error *error)
{
	return pms_fail_system(error, code, "cannot look up %s", name);
}

static int add_number(struct compiler *compiler, double number, pmustat_error *error)
{
	return pms_expr_add(&compiler->expr,
			    (struct pms_node){ .op = PMS_OP_NUMBER, .number = number }, error);
}

static int add_missing(struct compiler *compiler, const char *reason, pmustat_error *error)
{
	return pms_expr_add(&compiler->expr,
			    (struct pms_node){ .op = PMS_OP_MISSING, .reason = reason }, error);
}

static int parse(struct compiler *compiler, struct pms_definition *definition, const char *formula,
		 pmustat_error *error)
{
	struct pms_resolver resolver = { resolve, exists, compiler };
	size_t offset;
	int node;

	if (compiler->depth == NESTING_LIMIT)
		return pms_fail(error, -E2BIG, "metrics are nested more than %d deep",
				NESTING_LIMIT);
	compiler->stack[compiler->depth++] = definition;
	node = pms_expr_parse(&compiler->expr, formula, &resolver, &offset, error);
	compiler->depth--;
	if (node >= 0 || compiler->located)
		return node;
	compiler->located = true;
	return pms_locate_error(definition, formula, offset, node, error);
}

static int refuse_cycle(const struct compiler *compiler, const struct pms_definition *definition,
			pmustat_error *error)
{
	unsigned int first = compiler->depth - 1;
	char path[200];
	size_t used = 0;

	while (compiler->stack[first] != definition)
		first--;
	for (unsigned int i = first; i < compiler->depth && used < sizeof(path); i++)
		used += snprintf(path + used, sizeof(path) - used, "%s -> ",
				 compiler->stack[i]->text.name);
	return pms_fail(error, -ELOOP, "a cycle between metrics: %s%s", path,
			definition->text.name);
}

static int add_metric(struct compiler *compiler, struct pms_definition *definition,
		      pmustat_error *error);

/* A built-in share is the vendor's where there is one, as a fraction whatever the vendor's unit. */
static int add_share(struct compiler *compiler, struct pms_definition *share, pmustat_error *error)
{
	struct pms_node product = { .op = PMS_OP_MULTIPLY };
	struct pms_definition *vendors;
	struct pms_unit unit;
	int ret;

	compiler->result->per_core = compiler->result->topdown = true;
	ret = pms_vendor_share(compiler->catalog, compiler->result->core, share, &vendors);
	if (ret < 0)
		return cannot_look_up(share->text.name, ret, error);
	if (!vendors)
		return parse(compiler, share, share->text.expression, error);
	unit = pms_unit_of(vendors);
	product.operand[0] = add_metric(compiler, vendors, error);
	if (product.operand[0] < 0)
		return product.operand[0];
	product.operand[1] = add_number(compiler, unit.scale / (unit.percent ? 100 : 1), error);
	return product.operand[1] < 0 ? product.operand[1]
				      : pms_expr_add(&compiler->expr, product, error);
}

static int add_assumed(struct compiler *compiler, const struct pms_vendor_metric *text,
		       pmustat_error *error)
{
	struct pms_node node = { .op = PMS_OP_ASSUMED, .reason = text->description };

	if (pms_parse_double(text->expression, NULL, &node.number) < 0)
		return pms_fail(error, -EINVAL, "%s is '%.64s', which is not a number", text->name,
				text->expression);
	return pms_expr_add(&compiler->expr, node, error);
}

/* However often a metric is mentioned, it is compiled once. */
static int add_metric(struct compiler *compiler, struct pms_definition *definition,
		      pmustat_error *error)
{
	const struct pms_vendor_metric *text = &definition->text;
	int node;

	if (definition->compilation == compiler->id)
		return definition->node < 0 ? refuse_cycle(compiler, definition, error)
					    : definition->node;
	if (!text->expression)
		return add_missing(compiler, text->description, error);
	if (text->core)
		compiler->result->per_core = true;
	if (text->core && text->core != compiler->result->core)
		return add_missing(compiler,
				   pms_reason(compiler->catalog->host, "%s is defined only for %s",
					      text->name, text->core->name),
				   error);
	if (definition->origin != PMS_BUILT_IN && !compiler->in_threshold)
		compiler->result->digest =
			pms_digest_formula(compiler->result->digest, text->expression);
	if (definition->assumed)
		return add_assumed(compiler, text, error);
	definition->compilation = compiler->id;
	definition->node = -1;
	node = definition->topdown_share ? add_share(compiler, definition, error)
					 : parse(compiler, definition, text->expression, error);
	definition->compilation = compiler->id;
	definition->node = node;
	return node;
}

/* How many chips, or cores of a chip, the POWER hypervisor counts for; or -errno. */
static int count_numbers(pmustat_host *host, const char *name)
{
	const char *path = strstr(name, "core=?") ? PMS_PMU_DIR "/hv_24x7/interface/coresperchip"
						  : PMS_PMU_DIR "/hv_24x7/interface/sockets";
	uint64_t count;
	int ret = pms_read_u64(host->root_fd, path, &count);

	if (pms_transient(ret))
		return ret;
	return ret < 0 || !count || count > NUMBER_LIMIT ? 1 : (int)count;
}

/* Spell out ? and an empty PMU. Sets *@reason if there can be no such event. 0 or -errno. */
static int spell_event(struct compiler *compiler, const char *name, char *event,
		       const char **reason)
{
	struct pms_compiled *result = compiler->result;
	pmustat_host *host = compiler->catalog->host;
	const char *mark = strchr(name, '?'), *pmu = "";
	int ret = mark ? count_numbers(host, name) : 0;

	if (ret < 0)
		return ret;
	if (name[0] == '/') {
		result->per_core = true;
		if (!result->core) {
			*reason = "this machine has no core PMU";
			return 0;
		}
		pmu = result->core->name;
	}
	if (mark) {
		result->numbers = ret;
		snprintf(event, EVENT_SIZE, "%s%.*s%u%s", pmu, (int)(mark - name), name,
			 result->number, mark + 1);
	} else {
		snprintf(event, EVENT_SIZE, "%s%s", pmu, name);
	}
	if (current(compiler)->origin != PMS_BUILT_IN || !strchr(event, '/'))
		return 0;
	ret = pms_sysfs_lists(host, event);
	if (!ret)
		*reason = pms_reason(host, "sysfs does not list the event %s", event);
	return pms_transient(ret);
}

static int probe_event(struct compiler *compiler, const char *event, const struct pms_probe **probe)
{
	int ret = pms_probe_event(compiler->catalog, event, NULL, probe);

	if (ret < 0 || !(*probe)->any_core || !compiler->hybrid_core)
		return ret;
	compiler->result->per_core = true;
	return pms_probe_event(compiler->catalog, event, compiler->hybrid_core, probe);
}

/* The event itself is looked up only if it turns out to be needed: see inputs.c. */
static int add_count(struct compiler *compiler, enum pms_op op, const char *event,
		     pmustat_error *error)
{
	struct pms_node node = { .op = op,
				 .event = pms_arena_strdup(&compiler->catalog->arena, event) };

	return node.event ? pms_expr_add(&compiler->expr, node, error) : pms_no_memory(error);
}

static int add_core_count(struct compiler *compiler, const char *event, pmustat_error *error)
{
	int smt = pms_smt_on(compiler->catalog->host);

	if (smt < 0)
		return cannot_look_up(event, smt, error);
	if (smt && !compiler->catalog->whole_cores)
		return add_missing(compiler, "it needs every thread of a core; use -a", error);
	return add_count(compiler, smt ? PMS_OP_CORE : PMS_OP_COUNT, event, error);
}

static int add_presence(struct compiler *compiler, const struct pms_probe *probe,
			pmustat_error *error)
{
	int ret;

	if (probe->unknown && !compiler->catalog->as_perf)
		return add_count(compiler, PMS_OP_MISSING, probe->name, error);
	ret = pms_probe_is_offered(compiler->catalog, probe);
	return ret < 0 ? cannot_look_up(probe->name, ret, error) : add_number(compiler, ret, error);
}

static int add_event(struct compiler *compiler, enum pms_mention mention, const char *name,
		     pmustat_error *error)
{
	char event[EVENT_SIZE];
	const char *reason = NULL;
	const struct pms_probe *probe;
	int ret = spell_event(compiler, name, event, &reason);

	if (ret < 0)
		return cannot_look_up(name, ret, error);
	if (reason)
		return mention == PMS_MENTION_HAS_EVENT ? add_number(compiler, 0, error)
							: add_missing(compiler, reason, error);
	if (mention == PMS_MENTION_NAME)
		return add_count(compiler, PMS_OP_COUNT, event, error);
	if (mention == PMS_MENTION_EVENT_RATE)
		return add_count(compiler, PMS_OP_RATE, event, error);
	if (mention == PMS_MENTION_AGGR_NR)
		return add_count(compiler, PMS_OP_COUNTERS, event, error);
	if (mention == PMS_MENTION_CORE_COUNT)
		return add_core_count(compiler, event, error);
	ret = probe_event(compiler, event, &probe);
	if (ret < 0)
		return cannot_look_up(event, ret, error);
	if (mention == PMS_MENTION_HAS_EVENT)
		return add_presence(compiler, probe, error);
	if (!probe->exists)
		return add_missing(compiler, probe->reason, error);
	return add_number(compiler,
			  mention == PMS_MENTION_EVENT_SCALE ? probe->scale : probe->sources,
			  error);
}

/* Returns 1, 0 or -errno. */
static int is_event(struct compiler *compiler, const char *name)
{
	const struct pms_probe *probe;
	int ret = pms_probe_event(compiler->catalog, name, NULL, &probe);

	return ret < 0 ? ret : probe->exists;
}

static struct pms_definition *find(const struct compiler *compiler, enum pms_origin origin,
				   const char *name, bool exact)
{
	struct pms_definition *found =
		pms_catalog_find(compiler->catalog, origin, name, exact, compiler->result->core);

	return found && found->hidden && current(compiler)->origin != PMS_BUILT_IN ? NULL : found;
}

/* perf samples EVENT:R or pmu/EVENT/R. Here it is the mean that the tables have, if any. */
static int add_latency(struct compiler *compiler, const char *name, pmustat_error *error)
{
	const char *slash = strchr(name, '/'), *event = slash ? slash + 1 : name;
	int length = (int)strcspn(event, ":,/");
	int ret = pms_catalog_load(compiler->catalog, PMS_FROM_VENDOR, error);
	struct pms_definition *mean;
	char key[EVENT_SIZE];

	if (ret < 0)
		return ret;
	snprintf(key, sizeof(key), "%.*s" PMS_LATENCY_SUFFIX, length, event);
	mean = pms_catalog_find(compiler->catalog, PMS_FROM_VENDOR, key, false,
				compiler->result->core);
	if (mean)
		return add_metric(compiler, mean, error);
	return add_missing(
		compiler,
		pms_reason(
			compiler->catalog->host,
			"the retirement latency of %.*s takes sampling, and the tables have no mean for it",
			length, event),
		error);
}

/*
 * A metric spelled exactly wins over an event, and an event over any other metric, so a formula
 * loads the vendor's tables only for a name that is found nowhere else. Built-in and vendors'
 * formulas see only their own kind: nothing that a user defines can change them.
 */
static int add_name(struct compiler *compiler, const char *name, pmustat_error *error)
{
	enum pms_origin own = current(compiler)->origin;
	struct pms_definition *found = find(compiler, own, name, true);
	int ret;

	if (pms_ends_with(name, PMS_LATENCY_SUFFIX) || pms_ends_with(name, "/R"))
		return add_latency(compiler, name, error);
	if (!found && own == PMS_FROM_USER)
		found = find(compiler, PMS_BUILT_IN, name, true);
	/* In faults=faults/1000 the second is the event. */
	if (found &&
	    (found != current(compiler) || (compiler->in_threshold && compiler->depth == 1)))
		return add_metric(compiler, found, error);
	ret = !found && (own == PMS_BUILT_IN || strpbrk(name, "/?")) ? 1 : is_event(compiler, name);
	if (ret < 0)
		return cannot_look_up(name, ret, error);
	if (!ret && found)
		return add_metric(compiler, found, error);
	if (ret)
		return add_event(compiler, PMS_MENTION_NAME, name, error);
	for (enum pms_origin origin = own; origin < PMS_ORIGINS; origin++) {
		ret = pms_catalog_load(compiler->catalog, origin, error);
		if (ret < 0)
			return ret;
		found = find(compiler, origin, name, false);
		if (found && found != current(compiler))
			return add_metric(compiler, found, error);
	}
	return add_event(compiler, PMS_MENTION_NAME, name, error);
}

static int add_literal(struct compiler *compiler, enum pms_mention mention, const char *name,
		       pmustat_error *error)
{
	struct pms_node node;
	int per_core = pms_literal(compiler->catalog, compiler->result->core, name, &node);
	int smt = (compiler->result->topdown || compiler->catalog->as_perf) &&
				  !strcasecmp(name, "core_wide")
			  ? pms_smt_on(compiler->catalog->host)
			  : 1;

	if (pms_transient(per_core) || smt < 0)
		return cannot_look_up(name, smt < 0 ? smt : per_core, error);
	compiler->result->per_core |= per_core > 0;
	if (mention == PMS_MENTION_HAS_LITERAL)
		return add_number(compiler, per_core >= 0 && node.op == PMS_OP_NUMBER, error);
	/* Without SMT a task has its core to itself, and Intel's form for that needs fewer
	 * counters. */
	if (!smt)
		return add_number(compiler, 1, error);
	/* Newer tables may use newer literals, which should not spoil the rest of a group. */
	if (per_core < 0 && current(compiler)->from_vendor)
		return add_missing(compiler,
				   pms_reason(compiler->catalog->host,
					      "pmustat does not know the literal #%s", name),
				   error);
	if (per_core < 0)
		return pms_fail(error, -EINVAL, "there is no literal #%s", name);
	return pms_expr_add(&compiler->expr, node, error);
}

static int add_cpuid_match(struct compiler *compiler, const char *pattern, pmustat_error *error)
{
	const struct pms_pmu *core = compiler->result->core;
	const char *id = core ? core->cpuid : NULL;
	int ret = core ? 0 : pms_read_cpuid(compiler->catalog->host, NULL, &id);

	if (!ret)
		ret = pms_cpuid_matches(pattern, id);
	if (ret < 0)
		return cannot_look_up("the model of CPU", ret, error);
	/* Built-in formulas also ask in order to tell memory controllers apart. */
	compiler->result->per_core |= current(compiler)->origin != PMS_BUILT_IN;
	if (!id && current(compiler)->origin != PMS_BUILT_IN)
		return add_missing(compiler,
				   "its formula depends on the model of CPU, which is unknown; "
				   "give it with --cpuid",
				   error);
	return add_number(compiler, ret, error);
}

static int resolve(void *context, enum pms_mention mention, const char *name, pmustat_error *error)
{
	const struct compiler *compiler = context;

	if (compiler->shallow &&
	    (mention == PMS_MENTION_NAME || mention == PMS_MENTION_SOURCE_COUNT))
		return add_event(context, PMS_MENTION_NAME, name, error);
	switch (mention) {
	case PMS_MENTION_NAME:
		return add_name(context, name, error);
	case PMS_MENTION_LITERAL:
	case PMS_MENTION_HAS_LITERAL:
		return add_literal(context, mention, name, error);
	case PMS_MENTION_CPUID:
		return add_cpuid_match(context, name, error);
	default:
		return add_event(context, mention, name, error);
	}
}

static int exists(void *context, const char *name)
{
	struct compiler *compiler = context;

	if (current(compiler)->origin != PMS_FROM_USER)
		return 0;
	return find(compiler, PMS_FROM_USER, name, false) ? 1 : is_event(compiler, name);
}

static int keep(struct compiler *compiler, int root, struct pms_expr *result, pmustat_error *error)
{
	if (root < 0)
		return root;
	if (pms_expr_extract(&compiler->catalog->arena, &compiler->expr, root, result) < 0)
		return pms_no_memory(error);
	return 0;
}

static int compile(struct compiler *compiler, pmustat_error *error)
{
	struct pms_compiled *result = compiler->result;
	struct pms_definition *owner =
		result->threshold_of ? result->threshold_of : result->definition;
	int ret = keep(compiler, add_metric(compiler, result->definition, error), &result->formula,
		       error);

	if (!ret)
		ret = pms_check_unit(result->definition, error);
	compiler->in_threshold = true;
	if (!ret && owner->text.threshold) {
		ret = keep(compiler, parse(compiler, owner, owner->text.threshold, error),
			   &result->threshold, error);
		/* Users cannot mend a vendor's threshold, and the value does not need it. */
		if (owner->from_vendor && !pms_transient(ret))
			ret = 0;
	}
	if (ret < 0)
		return ret;
	ret = pms_resolve_inputs(compiler->catalog, result, compiler->hybrid_core);
	return ret < 0 ? cannot_look_up("a metric's events", ret, error) : 0;
}

int pms_compile(struct pms_catalog *catalog, struct pms_compiled *compiled, pmustat_error *error)
{
	struct compiler compiler = { .catalog = catalog,
				     .result = compiled,
				     .id = ++catalog->compilations };
	struct pms_pmus *pmus;
	pmustat_error fault;
	int ret = pms_core_pmus(catalog->host, &pmus, error);

	if (!ret)
		ret = pms_catalog_load(catalog, PMS_BUILT_IN, error);
	if (ret < 0)
		return ret;
	if (pmus->core_count > 1)
		compiler.hybrid_core = compiled->core;
	compiled->digest = PMS_DIGEST_START;
	ret = compile(&compiler, &fault);
	free(compiler.expr.node);
	if (compiled->optional && (ret == -EINVAL || ret == -ELOOP || ret == -E2BIG)) {
		compiled->incomplete = true;
		compiled->status = PMUSTAT_UNSUPPORTED;
		compiled->reason = pms_reason_from(catalog->host, &fault);
		return 0;
	}
	if (ret < 0 && error)
		*error = fault;
	return ret;
}

int pms_compile_shallow(struct pms_catalog *catalog, const struct pms_compiled *compiled,
			const char *formula, struct pms_expr *expr, pmustat_error *error)
{
	struct pms_compiled copy = *compiled;
	struct compiler compiler = { .catalog = catalog, .result = &copy, .shallow = true };
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(catalog->host, &pmus, error);

	if (!ret) {
		compiler.hybrid_core = pmus->core_count > 1 ? compiled->core : NULL;
		ret = parse(&compiler, compiled->definition, formula, error);
	}
	*expr = compiler.expr;
	return ret;
}
