// SPDX-License-Identifier: MIT
/* From [FILE:]SYMBOL to the instructions that get probes. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/code.h"
#include "sources/function/function.h"
#include "sources/probed.h"

#define MOST_FUNCTIONS 2000
#define ORDER(field) PMS_ORDER(a->field, b->field)

/* Go moves its stacks, and its functions move between threads. */
static int refuse_go(const struct pms_binary *binary, pmustat_error *error)
{
	if (!pms_is_go(binary))
		return 0;
	pms_error_set(error, -EOPNOTSUPP, false,
		      "%s is a Go program, whose calls move between threads and stacks",
		      binary->path);
	pms_remedy(error, "count its calls with -e uprobe:FILE:SYMBOL, or use Go's pprof");
	return -EOPNOTSUPP;
}

/* With @name NULL, the target's own program. */
static int open_binary(struct pms_functions *functions, const char *name, size_t target,
		       struct pms_binary **result, struct pms_probed_file **file,
		       pmustat_error *error)
{
	int ret = pms_probed_open(functions->scope, name, target, result, file, error);
	struct pms_binary *twin;

	if (ret < 0)
		return ret;
	twin = pms_binary_twin(functions->binary, functions->binary_count, *result);
	if (twin) {
		pms_binary_close(*result);
		*result = twin;
		return 0;
	}
	functions->binary[functions->binary_count++] = *result;
	return refuse_go(*result, error);
}

static int add_point(struct pms_functions *functions, const struct pms_binary *binary,
		     uint64_t address, uint64_t target, struct pms_calls_probe probe)
{
	struct pms_point point = { .fd = binary->fd, .probe = probe };

	if (pms_grow(&functions->point, &functions->point_capacity, functions->point_count + 1,
		     sizeof(point)) < 0)
		return -ENOMEM;
	pms_binary_bytes(binary, address, 1, &point.offset);
	if (target && !pms_binary_bytes(binary, target, 1, &point.target))
		return 0;
	functions->point[functions->point_count++] = point;
	return 0;
}

static const struct pms_point *find_entry(const struct pms_functions *functions, int fd,
					  uint64_t offset)
{
	for (const struct pms_point *point = functions->point;
	     point < functions->point + functions->point_count; point++)
		if (point->offset == offset && point->fd == fd &&
		    (point->probe.roles & PMS_CALLS_ENTER))
			return point;
	return NULL;
}

/* Overloads, clones and static functions of one name share a row, in whichever file they are. */
static int find_function(struct pms_functions *functions, const char *name, pmustat_error *error)
{
	size_t i = 0;

	while (i < functions->count && strcmp(functions->function[i].name, name) != 0)
		i++;
	if (i < functions->count)
		return (int)i;
	if (i == MOST_FUNCTIONS)
		return pms_fail(error, -E2BIG, "more than %d functions match; narrow the patterns",
				MOST_FUNCTIONS);
	if (pms_grow(&functions->function, &functions->capacity, i + 1,
		     sizeof(*functions->function)) < 0 ||
	    !(functions->function[i].name = pms_arena_strdup(&functions->scope->arena, name)))
		return pms_no_memory(error);
	return (int)functions->count++;
}

static int add_symbol(struct pms_functions *functions, struct pms_binary *binary,
		      struct pms_probed_file *file, const struct pms_symbol *symbol,
		      const char *name, struct pms_ways_out *ways, pmustat_error *error)
{
	static const unsigned int roles[] = { [PMS_WAY_RETURN] = PMS_CALLS_RETURN,
					      [PMS_WAY_LOOP] = PMS_CALLS_LOOP,
					      [PMS_WAY_TAIL] = PMS_CALLS_TAIL,
					      [PMS_WAY_UNKNOWN] = 0 };
	const struct pms_point *entry = NULL;
	struct pms_function *function;
	uint64_t offset = 0;
	int index, ret;

	/* It was named before, perhaps by an alias. */
	if (pms_binary_bytes(binary, symbol->address, 1, &offset))
		entry = find_entry(functions, binary->fd, offset);
	index = entry ? (int)entry->probe.function : find_function(functions, name, error);
	if (index < 0)
		return index;
	if (pms_probed_use(functions->scope, file, index) < 0)
		return pms_no_memory(error);
	if (entry)
		return 0;
	function = &functions->function[index];
	if (!pms_can_probe(binary, symbol->address)) {
		function->refusal = PMS_UNSAFE_PROBE;
		return 0;
	}
	ret = pms_find_ways_out(binary, symbol, ways, error);
	if (ret == -EILSEQ)
		function->refusal =
			"its returns cannot be found and probed safely; uprobe: can count its calls";
	if (ret < 0)
		return ret == -EILSEQ ? 0 : ret;
	function->like =
		pms_is_emulated(binary, symbol->address) ? PMS_STUB_EMULATED : PMS_STUB_STEPPED;
	ret = pms_binary_inlines(binary, symbol, NULL);
	if (ret > 0)
		function->shortfall = pms_inlined_reason;
	if (ret >= 0)
		ret = add_point(functions, binary, symbol->address, 0,
				(struct pms_calls_probe){ PMS_CALLS_ENTER, index });
	for (const struct pms_way_out *way = ways->item; !ret && way < ways->item + ways->count;
	     way++)
		ret = add_point(functions, binary, way->address,
				way->way == PMS_WAY_UNKNOWN ? 0 : way->target,
				(struct pms_calls_probe){ roles[way->way], 0 });
	return ret < 0 ? pms_no_memory(error) : 0;
}

static int add_pattern(struct pms_functions *functions, const char *text, size_t target,
		       pmustat_error *error)
{
	char *file = pms_arena_strdup(&functions->scope->arena, text), *pattern;
	struct pms_ways_out ways = { 0 };
	struct pms_probed_file *probed;
	struct pms_binary *binary;
	struct pms_symbols found;
	int ret;

	if (!file)
		return pms_no_memory(error);
	pattern = pms_cut_file(file);
	file = pms_trim(file);
	if (!*file || (pattern && !*(pattern = pms_trim(pattern))))
		return pms_fail(error, -EINVAL,
				"a function is written SYMBOL or FILE:SYMBOL, not '%s'", text);
	ret = open_binary(functions, pattern ? file : NULL, target, &binary, &probed, error);
	pattern = pattern ?: file;
	if (!ret)
		ret = pms_binary_match(binary, pattern, false, &found, error);
	/* A signature, or a mangled name, picks one overload and is its label. */
	for (size_t i = 0; !ret && i < found.count; i++)
		ret = add_symbol(functions, binary, probed, found.symbol[i],
				 pms_is_glob(pattern) ? found.symbol[i]->name : pattern, &ways,
				 error);
	free(ways.item);
	return ret;
}

static int compare_points(const void *left, const void *right)
{
	const struct pms_point *a = left, *b = right;

	return ORDER(offset % PMS_CALLS_LAYER_SIZE) ?: ORDER(fd) ?: ORDER(offset);
}

/* Drop the jumps that lead to no counted function, join the rest by place, and deal out the layers.
 */
static void arrange(struct pms_functions *functions)
{
	struct pms_point *point = functions->point, *last = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < functions->point_count; i++)
		if (point[i].target && find_entry(functions, point[i].fd, point[i].target))
			point[i].target = 0;
	qsort(point, functions->point_count, sizeof(*point), compare_points);
	for (size_t i = 0; i < functions->point_count; i++) {
		if (point[i].target)
			continue;
		if (last && !compare_points(last, &point[i])) {
			last->probe.roles |= point[i].probe.roles;
			last->probe.function |= point[i].probe.function;
			continue;
		}
		point[i].layer =
			last && (last->offset - point[i].offset) % PMS_CALLS_LAYER_SIZE == 0
				? last->layer + 1
				: 0;
		last = &point[kept++];
		*last = point[i];
		if (functions->layers <= last->layer)
			functions->layers = last->layer + 1;
	}
	functions->point_count = kept;
}

static int add_stubs(struct pms_functions *functions, pmustat_error *error)
{
	const size_t first = functions->point_count, end = first + (size_t)2 * PMS_STUBS;

	if (pms_grow(&functions->point, &functions->point_capacity, end,
		     sizeof(*functions->point)) < 0)
		return pms_no_memory(error);
	functions->stubs_fd = pms_stubs_locate(functions->point + first);
	if (functions->stubs_fd < 0)
		return pms_fail_system(error, functions->stubs_fd,
				       "cannot open pmustat's own file");
	while (functions->point_count < end)
		functions->point[functions->point_count++].probe.function += functions->count;
	return 0;
}

int pms_functions_resolve(struct pms_functions *functions, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &functions->scope->options;
	size_t targets = pms_probed_targets(functions->scope);
	int ret = 0;

	functions->binary = pms_arena_alloc(&functions->scope->arena,
					    options->function_count * targets, sizeof(void *));
	if (!functions->binary)
		return pms_no_memory(error);
	for (size_t i = 0; !ret && i < options->function_count * targets; i++)
		ret = add_pattern(functions, options->functions[i / targets], i % targets, error);
	if (!ret && !functions->point_count)
		return pms_fail(error, -EOPNOTSUPP, "cannot count inside %s: %s",
				functions->function->name, functions->function->refusal);
	if (!ret)
		ret = add_stubs(functions, error);
	if (!ret)
		arrange(functions);
	return ret;
}

void pms_functions_close_files(struct pms_functions *functions)
{
	pms_close(functions->stubs_fd);
	while (functions->binary_count)
		pms_probed_release(functions->scope, functions->binary[--functions->binary_count]);
}
