// SPDX-License-Identifier: MIT
/* The places in a file that uprobe: and usdt: name. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/code.h"
#include "probes/named.h"

/* One place of a probe. Those of one name make one event. */
struct hit {
	const char *name; /* first, to sort by */
	uint64_t address, semaphore;
	const struct pms_symbol *symbol;
};

struct hits {
	struct pms_probe_walk *walk;
	struct pms_binary *binary;
	const char *pattern;
	struct pms_suggestion suggestion;
	struct hit *hit;
	size_t count, capacity;
};

static int add_hit(struct hits *hits, struct hit hit)
{
	if (!hit.name || pms_append(hits->hit, hits->count, hits->capacity, hit) < 0)
		return pms_no_memory(hits->walk->error);
	return 0;
}

static int find_functions(struct hits *hits)
{
	const bool go = !hits->walk->listing && pms_is_go(hits->binary);
	struct pms_symbols found;
	int ret = pms_binary_match(hits->binary, hits->pattern, hits->walk->listing, &found,
				   hits->walk->error);

	for (size_t i = 0; !ret && i < found.count; i++) {
		const struct pms_symbol *symbol = found.symbol[i];
		uint64_t entry = symbol->address;

		if (go)
			ret = pms_go_entry(hits->binary, symbol, &entry, hits->walk->error);
		if (!ret)
			ret = add_hit(hits, (struct hit){ symbol->name, entry, 0, symbol });
	}
	return ret;
}

static int add_usdt(void *context, const char *provider, const char *name, uint64_t address,
		    uint64_t semaphore)
{
	struct hits *hits = context;
	const char *whole = pms_arena_printf(&hits->walk->arena, "%s:%s", provider, name);
	const char *subject = strchr(hits->pattern, ':') ? whole : name;

	if (whole && fnmatch(hits->pattern, subject, 0) && fnmatch(hits->pattern, whole, 0)) {
		pms_suggest(&hits->suggestion, subject);
		return 0;
	}
	return add_hit(hits, (struct hit){ whole, address, semaphore, NULL });
}

static int find_usdts(struct hits *hits)
{
	pmustat_error *error = hits->walk->error;
	int ret;

	hits->suggestion.wanted = hits->pattern;
	ret = pms_binary_usdts(hits->binary, add_usdt, hits);
	if (hits->count)
		qsort(hits->hit, hits->count, sizeof(*hits->hit), pms_compare_strings);
	if (ret || hits->count || hits->walk->listing)
		return ret;
	pms_error_set(error, -ENOENT, false, "%s has no static probe '%s'", hits->binary->path,
		      hits->pattern);
	if (*hits->suggestion.best)
		pms_remedy(error, "did you mean '%s'?", hits->suggestion.best);
	else
		pms_remedy(error, "see `pmustat list usdt:%s`", hits->binary->path);
	return -ENOENT;
}

/* The kernel counts a hit however the instruction was reached. A Go probe is past that place. */
static const char *why_not_calls(const struct hits *hits, const struct hit *hit)
{
#if defined(__x86_64__) || defined(__aarch64__)
	pmustat_error why;
	int ret = hit->address == hit->symbol->address
			  ? pms_loops_to_start(hits->binary, hit->symbol, &why)
			  : 0;

	if (ret < 0)
		return pms_reason(hits->walk->host, "turns of a loop may be counted as calls: %s",
				  pms_reason_from(hits->walk->host, &why));
	if (ret)
		return "it may be too high, since the function loops to its first instruction and each turn counts; --function gives its calls";
#endif
	(void)hits, (void)hit;
	return NULL;
}

static int add_place(const struct hits *hits, const struct hit *hit, struct pms_named_probe *probe)
{
	struct pms_probe_place *place = &probe->place[probe->place_count++];
	const bool counts_calls = hit->symbol && !hits->walk->listing;
	int inlined = counts_calls ? pms_binary_inlines(hits->binary, hit->symbol, NULL) : 0;

	if (!pms_can_probe(hits->binary, hit->address))
		probe->refusal = PMS_UNSAFE_PROBE;
	pms_binary_bytes(hits->binary, hit->address, 1, &place->offset);
	if (hit->semaphore && !pms_binary_bytes(hits->binary, hit->semaphore, 2, &place->semaphore))
		probe->refusal = "its semaphore is not in the file";
	if (inlined > 0)
		probe->shortfall = pms_inlined_reason;
	if (counts_calls)
		probe->shortfall = why_not_calls(hits, hit) ?: probe->shortfall;
	return inlined < 0 ? pms_no_memory(hits->walk->error) : 0;
}

static int visit_hits(const struct hits *hits, const char *kind, const char *file)
{
	struct pms_probe_walk *walk = hits->walk;
	struct pms_probe_place *places =
		pms_arena_alloc(&walk->arena, hits->count + 1, sizeof(*places));
	int ret = 0;

	for (size_t first = 0, i = 0; !ret && first < hits->count; first = i) {
		struct pms_named_probe probe = {
			.name = pms_arena_printf(&walk->arena, "%s:%s:%s", kind, file,
						 hits->hit[first].name),
			.file = file,
			.fd = hits->binary->fd,
			.status = &hits->binary->status,
			.place = places + first,
		};

		if (!places || !probe.name)
			return pms_no_memory(walk->error);
		if (walk->name && strcmp(probe.name, walk->name) != 0) {
			i++;
			continue;
		}
		for (; !ret && i < hits->count &&
		       !pms_compare_strings(&hits->hit[first], &hits->hit[i]);
		     i++)
			ret = add_place(hits, &hits->hit[i], &probe);
		if (!ret)
			ret = walk->visit(walk->context, &probe);
	}
	return ret;
}

int pms_walk_user_probes(struct pms_probe_walk *walk, bool usdt, char *text)
{
	struct hits hits = { .walk = walk, .binary = walk->binary, .pattern = pms_cut_file(text) };
	const char *kind = usdt ? "usdt" : "uprobe";
	int ret;

	if (!*text || (!walk->listing && (!hits.pattern || !*hits.pattern))) {
		pms_error_set(walk->error, -EINVAL, false, "a %s needs a file and a name", kind);
		pms_remedy(walk->error, "write it like %s",
			   usdt ? "usdt:python3:python:gc__start" : "uprobe:libc.so.6:malloc");
		return -EINVAL;
	}
	if (!hits.pattern || !*hits.pattern)
		hits.pattern = "*";
	if (!walk->binary) {
		ret = pms_binary_find(text, &(struct pms_search){ 0 }, &hits.binary, walk->error);
		if (ret < 0)
			return ret;
		hits.binary = pms_binary_take_kept(walk->host, hits.binary);
	}
	ret = usdt ? find_usdts(&hits) : find_functions(&hits);
	if (!ret)
		ret = visit_hits(&hits, kind, text);
	free(hits.hit);
	if (!walk->binary)
		pms_binary_keep(walk->host, hits.binary);
	return ret;
}
