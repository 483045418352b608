// SPDX-License-Identifier: MIT
/* The kinds of row, and what makes two rows the same. */
#include <string.h>

#include "meter/snapshot.h"

static const struct pmustat_row_kind_info kinds[] = { PMUSTAT_ROW_KINDS(PMUSTAT_AS_INFO) };

const struct pmustat_row_kind_info *pmustat_row_kind_about(enum pmustat_row_kind kind)
{
	return &kinds[kind < PMS_COUNT(kinds) ? kind : PMUSTAT_ROW_PLACE];
}

#define ORDER(field) PMS_ORDER(a->field, b->field)

static int compare_places(const struct pmustat_row *a, const struct pmustat_row *b)
{
	return ORDER(node) ?: ORDER(socket) ?: ORDER(die) ?: ORDER(cluster) ?: ORDER(cache) ?: ORDER(core) ?: ORDER(cpu);
}

int pmustat_row_compare(const struct pmustat_row *a, const struct pmustat_row *b)
{
	return ORDER(kind) ?: ORDER(key) ?: compare_places(a, b);
}

int pms_compare_rows(const void *a, const void *b)
{
	return pmustat_row_compare(a, b);
}

int pms_compare_rows_of_runs(const void *left, const void *right)
{
	const struct pmustat_row *a = left, *b = right;

	if (a->kind != b->kind || !kinds[a->kind].by_label)
		return pmustat_row_compare(a, b);
	return compare_places(a, b) ?: strcmp(a->label, b->label) ?: strcmp(a->thread ?: "", b->thread ?: "");
}

void pms_row_set_label(struct pmustat_row *row, const char *label, size_t name_offset)
{
	row->label = label;
	row->name = label ? label + name_offset : NULL;
	if (row->kind == PMUSTAT_ROW_THREAD) {
		row->thread = label;
		row->tid = (int)row->key;
	} else if (row->kind == PMUSTAT_ROW_CGROUP) {
		row->cgroup = label;
		row->cgroup_id = row->key;
	}
}
