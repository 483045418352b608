/* SPDX-License-Identifier: MIT */
/* What happened to each chip between two reads of a meter. */
#ifndef LIB_SOURCES_IMC_WATCH_H
#define LIB_SOURCES_IMC_WATCH_H

#include "sources/imc/control.h"

/* Best first. */
enum pms_imc_impact {
	PMS_IMC_UNAFFECTED,
	PMS_IMC_REMARK,	    /* the count stands, with a remark */
	PMS_IMC_PARTLY_OFF, /* it may fall short */
	PMS_IMC_WHOLLY_OFF, /* the chip was paused, or in the wrong mode, the whole time */
};

struct pms_imc_finding {
	enum pms_imc_impact impact;
	const char *reason; /* NULL if unaffected */
};

struct pms_imc_watch {
	pmustat_imc *imc;
	int notify_fd;
	uint64_t written;      /* the chips whose files were written in the last interval */
	const char *unwatched; /* why writes cannot be seen, or NULL */
	struct pmustat_imc_state last[PMS_IMC_CHIP_LIMIT];
	struct pms_imc_finding finding[PMS_IMC_CHIP_LIMIT];
};

/* Takes @imc, which is closed with the watch. */
void pms_imc_watch_open(struct pms_imc_watch *watch, pmustat_imc *imc);

/* Fill in finding[] for the time since the last call. The first call only marks the start. */
void pms_imc_watch_update(struct pms_imc_watch *watch);

void pms_imc_watch_close(struct pms_imc_watch *watch);

/* The remark on counts whose chip could not be looked at. */
const char *pms_imc_unchecked(pmustat_host *host, const pmustat_error *error);

#endif
