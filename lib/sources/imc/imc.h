/* SPDX-License-Identifier: MIT */
/* What the rest of the library needs of POWER's in-memory counters. */
#ifndef LIB_SOURCES_IMC_IMC_H
#define LIB_SOURCES_IMC_IMC_H

#include "host/check.h"
#include "sources/source.h"

/* Counts nothing: it marks the values of nest events that a pause or a debug mode has affected. */
extern const struct pms_source pms_imc_source;

void pms_imc_checks(struct pms_checker *checker);

#endif
