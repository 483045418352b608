pmustat_host_open(3)

# NAME

pmustat_host_open, pmustat_host_close, pmustat_host_events, pmustat_host_metrics, pmustat_host_list,
pmustat_host_pmus, pmustat_host_checks, pmustat_host_identity, pmustat_host_remove_probes,
pmustat_host_capture, pmustat_tables_import - what a machine offers

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_host_open(const struct pmustat_host_options *options,
        pmustat_host **result, pmustat_error *error);
void pmustat_host_close(pmustat_host *host);
int pmustat_host_events(pmustat_host *host, const char *pattern,
        pmustat_entry_visitor *visit, void *context,
        pmustat_error *error);
int pmustat_host_metrics(pmustat_host *host, const char *pattern,
        pmustat_entry_visitor *visit, void *context,
        pmustat_error *error);
int pmustat_host_list(pmustat_host *host,
        const struct pmustat_list_options *options,
        pmustat_entry_visitor *visit, void *context,
        pmustat_error *error);
int pmustat_host_pmus(pmustat_host *host, pmustat_pmu_visitor *visit,
        void *context, pmustat_error *error);
int pmustat_host_checks(pmustat_host *host,
        pmustat_check_visitor *visit, void *context,
        pmustat_error *error);
const char *pmustat_host_identity(pmustat_host *host);
void pmustat_host_remove_probes(pmustat_host *host);
int pmustat_host_capture(pmustat_host *host, const char *path,
        pmustat_error *error);
int pmustat_tables_import(const char *source, const char *index,
        struct pmustat_import *result, pmustat_error *error);
```

# DESCRIPTION

*pmustat_host_open*() makes the object that plans are made from. It reads files only when a request
needs them. _options_ may be NULL; its _sysroot_, _cpuid_ and _tables_ are the options of those
names in *pmustat*(1). *pmustat_host_close*() frees the host, after all that was made from it.

*pmustat_host_events*() and *pmustat_host_metrics*() visit the entries that match _pattern_ in any
letter case: a glob on the name, or plain text in the name, kind or description. NULL matches all.
An entry's _status_ says whether this user can count it. *pmustat_host_list*() visits both, of the
_types_ in its options, and with _details_ their definitions. *pmustat_host_pmus*() visits each PMU,
with its CPUs, counters and capabilities. *pmustat_host_checks*() finds by trying what stands in the
way of counting, with a remedy for each obstacle. A record lasts until its visitor returns, and a
visitor that returns other than 0 ends the walk with that result.

*pmustat_host_remove_probes*() removes from tracefs the definitions of probes that a killed process
left there. *pmustat_host_identity*() gives a line that tells machines apart, which the host owns.
*pmustat_host_capture*() saves a tar archive that serves as a sysroot once it is unpacked; a name
that ends in .gz is compressed.

*pmustat_tables_import*() indexes the vendors' event tables in _source_: a kernel tree, its
pmu-events/arch folder, Intel's perfmon repository, or a tarball of one of those. The file _index_,
or with NULL the user's own, is replaced all at once or not at all. _result_ may be NULL.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.

*-ELIBACC*
	A library that is loaded on first use is not installed.

# SEE ALSO

*libpmustat*(3), *pmustat_plan_new*(3), *pmustat-list*(1), *pmustat-info*(1), *pmustat-tables*(1)
