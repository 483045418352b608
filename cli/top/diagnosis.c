// SPDX-License-Identifier: MIT
/* Telling a wait for a neighbour from a wait for a CPU limit. cpu_wait includes both. */
#include "top/diagnosis.h"

#include <stdio.h>

/* The newest figure of an event, or -1 if there is none. */
static float figure(const struct table *table, struct node *node, const char *event, bool own)
{
	int column = columns_find(table->columns, event);
	const struct cell *cell = column < 0 ? NULL : table_cell(table, node, column, own, 0);

	return cell && cell_has_number(cell) ? cell->value : -1;
}

static bool is_within(const struct node *node, const struct node *top)
{
	while (node && node != top)
		node = node->parent;
	return node;
}

struct largest {
	struct node *node;
	float value;
};

/* Among the cgroups above, at or below @node if @related, and otherwise among all outside it. */
static struct largest find_largest(const struct table *table, const struct node *node,
				   const char *event, bool related)
{
	struct largest largest = { 0 };

	for (size_t row = 0; row < table->count; row++) {
		struct node *other = table->node[row];
		float value = figure(table, other, event, true);

		if (value > largest.value &&
		    (related ? is_within(other, node) || is_within(node, other)
			     : !is_within(other, node)))
			largest = (struct largest){ other, value };
	}
	return largest;
}

/* A limit is blamed if it explains at least half of the wait. */
static void describe_cpu_wait(const struct table *table, struct node *node, float wait, char *text)
{
	struct largest limit = find_largest(table, node, "cpu_throttled", true);
	struct largest rival = find_largest(table, node, "cpu-clock", false);
	char label[LABEL_SIZE];

	if (figure(table, node, "cpu_throttled", false) >= wait / 2)
		snprintf(text, DIAGNOSIS_SIZE,
			 "Waits %.0f%% of the time, held back by its own CPU limit", wait);
	else if (limit.value >= wait / 2 && is_within(limit.node, node))
		snprintf(text, DIAGNOSIS_SIZE,
			 "Waits %.0f%% of the time; in it, %s is at its CPU limit", wait,
			 label_of(limit.node, true, label));
	else if (limit.value >= wait / 2)
		snprintf(text, DIAGNOSIS_SIZE,
			 "Waits %.0f%% of the time, held back by the CPU limit of %s", wait,
			 label_of(limit.node, true, label));
	else if (rival.value >= 1)
		snprintf(text, DIAGNOSIS_SIZE,
			 "Waits %.0f%% for a CPU; busiest neighbour: %s (%.0f%%)", wait,
			 label_of(rival.node, true, label), rival.value);
	else
		snprintf(text, DIAGNOSIS_SIZE, "Waits %.0f%% of the time for a CPU", wait);
}

enum severity diagnose(const struct table *table, struct node *node, char text[DIAGNOSIS_SIZE])
{
	float cpu = figure(table, node, "cpu_wait", false);
	float memory = figure(table, node, "memory_stall", false);
	float io = figure(table, node, "io_stall", false);
	float stall = memory >= io ? memory : io;
	enum severity severity = severity_of(cpu >= stall ? cpu : stall);

	*text = '\0';
	if (severity && cpu >= stall)
		describe_cpu_wait(table, node, cpu, text);
	else if (severity)
		snprintf(text, DIAGNOSIS_SIZE, "Waits %.0f%% of the time for %s", stall,
			 memory >= io ? "memory" : "I/O");
	return severity;
}
