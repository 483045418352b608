/* SPDX-License-Identifier: MIT */
/* -x for trees in which most rows are idle. */
#ifndef CLI_RENDER_IDLE_ROWS_H
#define CLI_RENDER_IDLE_ROWS_H

#include "render/format.h"

/* The same output as write_records(). */
void write_mostly_idle_records(struct record *record);

#endif
