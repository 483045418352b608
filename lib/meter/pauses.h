/* SPDX-License-Identifier: MIT */
/*
 * Which columns were paused over the same times.
 *
 * Each interval in which some columns are paused and others count gets a random-looking 64-bit tag.
 * A column's `pauses` is the sum of the tags of those that it missed: 0 for none, and equal in two
 * columns that missed the same ones, barring a chance of 2^-64. Such sums can be added and
 * subtracted along with the counts.
 */
#ifndef LIB_METER_PAUSES_H
#define LIB_METER_PAUSES_H

#include "meter/snapshot.h"

/* The tag of the interval that ends now. No two meters share one. */
uint64_t pms_pause_tag(const pmustat_meter *meter, uint64_t serial);

/* Write @pauses into the values' notes, where pmustat_value_paused_apart() finds them. */
void pms_pauses_note(const struct pms_grid *grid, const uint64_t *pauses);

/* Add the pauses of @part to those of @whole. */
void pms_pauses_add(pmustat_snapshot *whole, const pmustat_snapshot *part);

#endif
