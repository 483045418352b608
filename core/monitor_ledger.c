// SPDX-License-Identifier: MIT
// Running counts over the monitor tree: charging, retiring and adding up rows.
#include <pmustat/monitor.h>
#include <stddef.h>

static bool has_row(const void *context, uint32_t monitor)
{
	const struct pmustat_ledger *ledger = context;

	return ledger->slots[monitor] != PMUSTAT_SLOT_NONE;
}

static uint64_t *row_of(const struct pmustat_ledger *ledger, uint32_t monitor)
{
	return ledger->rows + (size_t)ledger->slots[monitor] * ledger->width;
}

static void add_row(uint64_t *to, const uint64_t *from, uint32_t width)
{
	for (uint32_t i = 0; i < width; i++)
		to[i] += from[i];
}

static void clear(uint64_t *counts, size_t length)
{
	for (size_t i = 0; i < length; i++)
		counts[i] = 0;
}

uint32_t pmustat_ledger_payer(const struct pmustat_ledger *ledger, uint32_t monitor)
{
	if (has_row(ledger, monitor))
		return monitor;
	return pmustat_monitor_lender(ledger->tree, monitor, has_row, ledger);
}

void pmustat_ledger_charge(struct pmustat_ledger *ledger, uint32_t monitor, const uint64_t *amounts)
{
	add_row(row_of(ledger, pmustat_ledger_payer(ledger, monitor)), amounts, ledger->width);
}

uint32_t pmustat_ledger_retire(struct pmustat_ledger *ledger, uint32_t monitor)
{
	uint32_t slot = ledger->slots[monitor];
	uint64_t *row;

	if (monitor == PMUSTAT_MONITOR_ROOT || slot == PMUSTAT_SLOT_NONE)
		return PMUSTAT_SLOT_NONE;

	row = row_of(ledger, monitor);
	ledger->slots[monitor] = PMUSTAT_SLOT_NONE;
	pmustat_ledger_charge(ledger, monitor, row);
	clear(row, ledger->width);
	return slot;
}

bool pmustat_ledger_read(const struct pmustat_ledger *ledger, uint32_t top, uint64_t *total)
{
	if (!has_row(ledger, top))
		return false;

	clear(total, ledger->width);
	for (uint32_t at = top; at != PMUSTAT_MONITOR_NONE;
	     at = pmustat_monitor_next(ledger->tree, top, at))
		if (has_row(ledger, at))
			add_row(total, row_of(ledger, at), ledger->width);
	return true;
}

void pmustat_ledger_read_all(const struct pmustat_ledger *ledger, uint64_t *totals)
{
	const struct pmustat_monitor_tree *tree = ledger->tree;
	const uint32_t root = PMUSTAT_MONITOR_ROOT;
	const size_t width = ledger->width;

	clear(totals, tree->used * width);
	for (uint32_t at = pmustat_monitor_first_up(tree, root); at != PMUSTAT_MONITOR_NONE;
	     at = pmustat_monitor_next_up(tree, root, at)) {
		uint64_t *total = totals + at * width;

		if (has_row(ledger, at))
			add_row(total, row_of(ledger, at), ledger->width);
		if (at != root)
			add_row(totals + tree->monitors[at].parent * width, total, ledger->width);
	}
}
