// SPDX-License-Identifier: MIT
/* Finding top-down in a vendor's metrics: the four shares, and the tree below them. */
#include "metrics/topdown.h"

#include <string.h>
#include <strings.h>

#include "metrics/builtin.h"
#include "metrics/metric.h"

/* Intel's tree, the deepest, has six levels. */
#define LEVEL_LIMIT 8

struct pms_vendor_shares {
	struct pms_vendor_shares *next;
	struct pms_pmu *core;
	struct pms_definition *share[PMS_TOPDOWN_SHARES];
};

/* As perf calls Intel's, as the other vendors call theirs, and as Ampere does. */
static const char *const share_names[PMS_TOPDOWN_SHARES][3] = {
	{ "tma_frontend_bound", "frontend_bound" },
	{ "tma_bad_speculation", "bad_speculation", "slots_lost_misspeculation_fraction" },
	{ "tma_retiring", "retiring", "retired_fraction" },
	{ "tma_backend_bound", "backend_bound" },
};

static bool applies(const struct pms_definition *definition, const struct pms_pmu *core)
{
	return definition && definition->from_vendor &&
	       (!definition->text.core || definition->text.core == core);
}

/* Returns whether @origin has all four, and this machine their events; or -errno. */
static int find_shares(struct pms_catalog *catalog, enum pms_origin origin, struct pms_pmu *core,
		       struct pms_definition **share)
{
	/* Tables that cannot be read leave the built-in formulas. */
	int ret = pms_transient(pms_catalog_load(catalog, origin, NULL));

	if (ret < 0)
		return ret;
	for (int i = 0; i < PMS_TOPDOWN_SHARES; i++) {
		struct pms_compiled compiled = { .core = core, .topdown = true, .optional = true };

		for (size_t j = 0; j < PMS_COUNT(share_names[i]) && share_names[i][j] &&
				   !applies(compiled.definition, core);
		     j++)
			compiled.definition =
				pms_catalog_find(catalog, origin, share_names[i][j], false, core);
		if (!applies(compiled.definition, core))
			return 0;
		ret = pms_compile(catalog, &compiled, NULL);
		if (ret < 0 || compiled.status == PMUSTAT_UNSUPPORTED)
			return ret;
		share[i] = compiled.definition;
	}
	return 1;
}

int pms_vendor_share(struct pms_catalog *catalog, struct pms_pmu *core,
		     const struct pms_definition *share, struct pms_definition **result)
{
	struct pms_vendor_shares *known = catalog->vendor_shares;
	struct pms_definition *found[PMS_TOPDOWN_SHARES];
	int ret = 0;

	while (known && known->core != core)
		known = known->next;
	if (!known) {
		/* It is listed while still empty, since a file's formula may name a built-in share.
		 */
		known = pms_arena_alloc(&catalog->arena, 1, sizeof(*known));
		if (!known)
			return -ENOMEM;
		*known = (struct pms_vendor_shares){ catalog->vendor_shares, core, { NULL } };
		catalog->vendor_shares = known;
		ret = find_shares(catalog, PMS_FROM_USER, core, found);
		if (!ret)
			ret = find_shares(catalog, PMS_FROM_VENDOR, core, found);
		if (ret > 0)
			memcpy(known->share, found, sizeof(found));
		if (ret < 0)
			catalog->vendor_shares = NULL;
	}
	*result = known->share[share->topdown_share - 1];
	return ret < 0 ? ret : 0;
}

/* A metric names its parent by being in the group PARENT_group. */
static bool is_child(const struct pms_definition *child, const struct pms_definition *parent)
{
	const char *groups = child->text.groups, *name = parent->text.name;
	size_t stem = strlen(name);

	for (size_t length; (length = pms_next_group(&groups)); groups += length)
		if (length == stem + strlen(PMS_CHILDREN_SUFFIX) &&
		    !strncasecmp(groups, name, stem) &&
		    pms_starts_with(groups + stem, PMS_CHILDREN_SUFFIX))
			return true;
	return false;
}

struct tree {
	struct pms_metrics *metrics;
	struct pms_pmu *core;
	unsigned int levels;
	bool has_branches;
	pmustat_error *error;
};

/* Add @node, and the children of @vendors, which is the vendor's name for the same thing. */
static int add_branch(struct tree *tree, struct pms_definition *node,
		      struct pms_definition *vendors, const struct pmustat_metric_info *parent)
{
	struct pms_catalog *catalog = &tree->metrics->catalog;
	struct pms_compiled request = { .definition = node,
					.core = tree->core,
					.threshold_of = tree->levels > 1 ? vendors : NULL,
					.topdown = true,
					.optional = true };
	struct pms_metric *metric;
	int ret = pms_metrics_append_one(tree->metrics, &request, &metric, tree->error);

	/* A metric has one place in the tree, which also ends a cycle of groups. */
	if (ret < 0 || (parent && metric->info.topdown_level))
		return ret;
	metric->info.topdown_level = parent ? parent->topdown_level + 1 : 1;
	metric->info.topdown_parent = parent;
	tree->has_branches |= parent != NULL;
	if (!vendors || metric->info.topdown_level == tree->levels)
		return 0;
	for (struct pms_definition *each = catalog->from[vendors->origin].first; each && !ret;
	     each = each->next)
		if (applies(each, tree->core) && is_child(each, vendors) &&
		    pms_catalog_offers(catalog, each))
			ret = add_branch(tree, each, each, &metric->info);
	return ret;
}

static int add_tree(struct tree *tree)
{
	struct pms_catalog *catalog = &tree->metrics->catalog;
	int ret = 0;

	for (int i = 0; i < PMS_TOPDOWN_SHARES && !ret; i++) {
		struct pms_definition *vendors;
		struct pms_definition *share = pms_catalog_find(
			catalog, PMS_BUILT_IN, pms_topdown_metrics[i].text.name, true, NULL);

		ret = pms_vendor_share(catalog, tree->core, share, &vendors);
		if (ret < 0)
			return pms_fail_system(tree->error, ret, "cannot look up %s",
					       share->text.name);
		ret = add_branch(tree, share, vendors, NULL);
	}
	return ret;
}

static int refuse_depth(const struct tree *tree, size_t first)
{
	const struct pmustat_metric_info *share =
		first < tree->metrics->count ? &tree->metrics->metric[first]->info : NULL;
	struct pms_catalog *catalog = &tree->metrics->catalog;
	const char *advice = pms_vendor_advice(catalog->host);
	int ret = pms_catalog_load(catalog, PMS_FROM_VENDOR, tree->error);

	if (ret < 0)
		return ret;
	if (share && share->status == PMUSTAT_UNSUPPORTED)
		return pms_fail(tree->error, -ENOTSUP, "%s", share->reason);
	pms_error_set(
		tree->error, -ENOTSUP, false,
		"top-down below level 1 needs the vendor's tree of metrics, and there is none "
		"for this CPU");
	pms_remedy(tree->error, "%s",
		   advice ? advice
			  : "give Intel's or Arm's own file with --metric-file, or see what "
			    "`pmustat list --metrics` has");
	return -ENOTSUP;
}

int pms_metrics_append_topdown(struct pms_metrics *metrics, unsigned int levels,
			       pmustat_error *error)
{
	struct tree tree = { .metrics = metrics,
			     .levels = levels && levels < LEVEL_LIMIT ? levels : LEVEL_LIMIT,
			     .error = error };
	size_t first = metrics->count;
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(metrics->catalog.host, &pmus, error);

	if (!ret)
		ret = pms_catalog_load(&metrics->catalog, PMS_BUILT_IN, error);
	for (size_t i = 0; !ret && (!i || i < pmus->core_count); i++) {
		tree.core = pmus->core_count ? pmus->core[i] : NULL;
		if (pms_metrics_cover(metrics, tree.core))
			ret = add_tree(&tree);
	}
	return !ret && levels > 1 && !tree.has_branches ? refuse_depth(&tree, first) : ret;
}
