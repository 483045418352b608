/* SPDX-License-Identifier: MIT */
/* Putting a table together. */
#ifndef LIB_TABLES_BUILDER_H
#define LIB_TABLES_BUILDER_H

#include "tables/table.h"

/* Keeps every offset within 32 bits. Linux 6.12's tables come to under 10 MB. */
#define PMS_BUFFER_LIMIT (512 << 20)

/* Bytes that grow; all zero is empty. After a failure, additions do nothing. */
struct pms_buffer {
	char *data;
	size_t size, capacity;
	int problem; /* -ENOMEM or -EFBIG */
};

/* These return where the addition starts. With @data NULL, zeros are added. */
uint32_t pms_buffer_add(struct pms_buffer *buffer, const void *data, size_t size);
pms_string pms_buffer_string(struct pms_buffer *buffer, const char *text);

/* Extend the text that the buffer holds; size leaves out the NUL that follows it. */
PMS_PRINTF(2, 3) void pms_buffer_printf(struct pms_buffer *buffer, const char *format, ...);

/* 0, or the buffer's problem as an error about @what. */
int pms_buffer_check(const struct pms_buffer *buffer, const char *what, pmustat_error *error);

/* Start from all zero, and append records to the buffers. */
struct pms_builder {
	struct pms_buffer units, events, metrics, strings, prose;
};

/* The number of the unit, which is added if it is new; -E2BIG past the limit. */
int pms_builder_unit(struct pms_builder *builder, const char *pmu, const char *identifier);

/* Append the table to @table. Of events with one name and unit, the first is kept. */
void pms_builder_finish(struct pms_builder *builder, struct pms_buffer *table);
void pms_builder_free(struct pms_builder *builder);

#endif
