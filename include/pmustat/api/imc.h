/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: the run mode of POWER's in-memory nest counters. */
#ifndef PMUSTAT_API_IMC_H
#define PMUSTAT_API_IMC_H

#include <pmustat/api/types.h>

typedef struct pmustat_imc_lease pmustat_imc_lease;

/* Put every chip in @mode, a name or a number. Open meters after this, and close them first. */
int pmustat_imc_lease_take(pmustat_host *host, const char *mode, pmustat_imc_lease **lease,
			   pmustat_error *error);

/* Put everything back and free the lease, which may be NULL. */
int pmustat_imc_lease_return(pmustat_imc_lease *lease, pmustat_error *error);

#endif
