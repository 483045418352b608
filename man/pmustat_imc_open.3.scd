pmustat_imc_open(3)

# NAME

pmustat_imc_open, pmustat_imc_close, pmustat_imc_status, pmustat_imc_pause, pmustat_imc_resume,
pmustat_imc_set, pmustat_imc_restore, pmustat_imc_mode_parse, pmustat_imc_lease_take,
pmustat_imc_lease_return - the run mode of POWER's nest counters

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_imc_open(pmustat_host *host, const char *chips,
        pmustat_imc **result, pmustat_error *error);
void pmustat_imc_close(pmustat_imc *imc);
int pmustat_imc_status(pmustat_imc *imc, pmustat_imc_visitor *visit,
        void *context, pmustat_error *error);
int pmustat_imc_pause(pmustat_imc *imc, pmustat_error *error);
int pmustat_imc_resume(pmustat_imc *imc, pmustat_error *error);
int pmustat_imc_set(pmustat_imc *imc, unsigned int mode,
        pmustat_error *error);
int pmustat_imc_restore(pmustat_imc *imc, pmustat_error *error);
int pmustat_imc_mode_parse(const char *text, unsigned int *mode,
        pmustat_error *error);
int pmustat_imc_lease_take(pmustat_host *host, const char *mode,
        pmustat_imc_lease **result, pmustat_error *error);
int pmustat_imc_lease_return(pmustat_imc_lease *lease,
        pmustat_error *error);
```

# DESCRIPTION

A change is made on all the chosen chips or on none, and is first written to a journal under /run.
What a process leaves behind by dying is undone by the next of these calls, or by the next meter.

*pmustat_imc_lease_take*() puts every chip in _mode_, a name or a number, until
*pmustat_imc_lease_return*(). Open meters after taking a lease, and close them before returning it.
*pmustat_imc_mode_parse*() gives a mode's number.

*pmustat_imc_open*() chooses _chips_ by id, as in "0,8", or all with NULL, and changes nothing;
*pmustat_imc_close*() frees the choice. *pmustat_imc_status*() visits each chip's mode and state.
*pmustat_imc_pause*(), *pmustat_imc_resume*() and *pmustat_imc_set*() make changes that outlast the
process, until *pmustat_imc_restore*() undoes them all.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.

*-EINVAL*
	The mode or a chip is unknown.

*-ENODEV*, *-ENOENT*
	There are no nest PMUs, or no debugfs files for them.

*-EACCES*, *-EPERM*
	The caller is not root, or the kernel is locked down.

*-EBUSY*, *-ETIMEDOUT*
	A lease is held, or the microcode does not answer.

# SEE ALSO

*libpmustat*(3), *pmustat-imc*(1)
