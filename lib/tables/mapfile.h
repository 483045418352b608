/* SPDX-License-Identifier: MIT */
/* Which CPU has which table, and which files make each table. */
#ifndef LIB_TABLES_MAPFILE_H
#define LIB_TABLES_MAPFILE_H

#include "tables/builder.h"
#include "tables/tree.h"

/* Intel's mapfile, the longest, has about 300 lines. */
#define PMS_MAP_ROW_LIMIT 8192

struct pms_input {
	struct pms_input *next;
	const struct pms_file *file;
	const char *unit; /* of the entries that name none; or NULL */
	bool standard;	  /* its entries count only when an ArchStdEvent names them */
};

struct pms_model {
	const char *name; /* its folder in the tree */
	struct pms_input *inputs;
};

/* The first row that matches a CPU is the one. */
struct pms_map_row {
	const char *pattern; /* NULL for a chip's PMUs, which are known by their identifiers */
	uint32_t model;
};

/* Start from all zero. */
struct pms_cpu_map {
	struct pms_map_row *row;
	struct pms_model *model;
	size_t rows, row_capacity, models, model_capacity;
};

/* Read the mapfiles. The text and the inputs belong to the tree. */
int pms_cpu_map_read(struct pms_cpu_map *cpu_map, struct pms_tree *tree, pmustat_error *error);
void pms_cpu_map_free(struct pms_cpu_map *cpu_map);

/* Read a model's files, and append its table to @table. */
int pms_model_build(const struct pms_tree *tree, const struct pms_model *model,
		    struct pms_buffer *table, pmustat_error *error);

#endif
