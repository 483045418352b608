/* SPDX-License-Identifier: MIT */
/* Arm's telemetry specifications: one core's events and metrics, in objects keyed by name. */
#ifndef LIB_TABLES_ARM_H
#define LIB_TABLES_ARM_H

#include "tables/builder.h"
#include "tables/json.h"

/* Arm's largest has about 100 metrics, and 20 groups. */
#define PMS_ARM_METRIC_LIMIT 1000

/* Whether the file may describe the CPU @id, which may be NULL. Licensees keep the part number. */
bool pms_arm_describes(const struct pms_json *json, const char *id);

/* The MIDR, with its revision, of the core that the file is for; 0 if it is not one of Arm's. */
uint64_t pms_arm_midr(const struct pms_json *json);

/* An event of a file; the document owns the text. Some of a core's events have no name or code. */
struct pms_arm_event {
	const char *name, *code, *description, *long_description, *topic;
};

/* Step through the events, from all zero. False at the end. */
struct pms_arm_cursor {
	struct pms_json_cursor member;
	size_t index;
};
bool pms_arm_next_event(const struct pms_json *json, struct pms_arm_cursor *cursor,
			struct pms_arm_event *event);

/* The name of the core that it describes. */
const char *pms_arm_product(const struct pms_json *json);

/* Add the text of a member of the file's "metrics" to @strings, in perf's language. */
void pms_arm_metric(const struct pms_json *json, const struct pms_json_cursor *member,
		    struct pms_buffer *strings, struct pms_table_metric *metric);

#endif
