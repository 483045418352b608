/* SPDX-License-Identifier: MIT */
/* The journal's file under /run, and the lock that lets one process at a time change the chips. */
#ifndef LIB_SOURCES_IMC_STORE_H
#define LIB_SOURCES_IMC_STORE_H

#include "sources/imc/journal.h"

#define PMS_IMC_FOLDER "run/pmustat"
#define PMS_IMC_JOURNAL PMS_IMC_FOLDER "/imc.journal"

/* Needs no lock. An absent journal is an empty one, and so is @journal after a failure. */
int pms_imc_load(const struct pms_imc_debugfs *debugfs, struct pms_imc_journal *journal,
		 pmustat_error *error);

/* Replace the file in one step, or remove it if there is nothing to keep. Hold the lock. */
int pms_imc_save(const struct pms_imc_debugfs *debugfs, const struct pms_imc_journal *journal,
		 pmustat_error *error);

/*
 * Returns a descriptor that holds the lock until the process dies. Waits for another process's
 * change, which is short, but gives -EBUSY at once for a lease.
 */
int pms_imc_lock(const pmustat_host *host, pmustat_error *error);

/* Mark the lock as a lease, so that others do not wait for it. */
int pms_imc_lock_for_long(const pmustat_host *host, int fd, pmustat_error *error);

/* Accepts a negative @fd. */
void pms_imc_unlock(int fd);

bool pms_imc_is_locked(const pmustat_host *host);

#endif
