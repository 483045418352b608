pmustat-tables(1)

# NAME

pmustat-tables - index vendors' event names and metrics

# SYNOPSIS

*pmustat tables import* [*--system* | *-o* _FILE_] _PATH_

# DESCRIPTION

CPU vendors publish their events and metrics as JSON tables, and the Linux
source carries a copy. *pmustat tables import* turns those tables into an index
that *-e*, *-M* and *pmustat list* use from then on. To support a new CPU, import
newer tables.

_PATH_ is a kernel's source tree, its _tools/perf/pmu-events/arch_ folder, one
architecture's folder in that, Intel's perfmon repository, a folder of Arm's
files, or a tarball of one of those. Tarballs may be compressed with xz, gzip,
bzip2 or zstd; nothing is unpacked to disk.

The index holds every CPU in _PATH_, and replaces the previous index all at once
or not at all. *pmustat info* shows which tables are in use.

An event's name is sought in sysfs, then in the tables, then in libpfm4 if that
is installed.

# OPTIONS

*--system*
	Write _/var/cache/pmustat/tables.index_, which serves every user who has no
	index of their own. Use this for a service. Under *sudo*(8), the index of the
	user who ran it serves if there is no other.

*-o*, *--output* _FILE_
	Write _FILE_, to be named with *--tables* or *PMUSTAT_TABLES*. An existing
	file that is not an index is left alone.

*-h*, *--help*
	Show a summary.

# THE INDEX IS A CACHE

If the folder that it was made from has changed, each run reads that folder
instead, and *pmustat info* says so. If the tarball has changed, or the index is
damaged or of another version, a run that needs it makes it again. If the source
has been removed, a sound index stays in use; with any other, the run fails and
gives the command that replaces it.

# ENVIRONMENT

*PMUSTAT_TABLES*
	The default for *--tables*: a folder of tables or an index. Empty means no
	tables.

*XDG_CACHE_HOME*
	Takes the place of _~/.cache_.

# FILES

_~/.cache/pmustat/tables.index_
	The user's index.

_/var/cache/pmustat/tables.index_
	The system's index.

# EXIT STATUS

0 if the index was written, and 125 if not.

# EXAMPLES

On Debian 12:

```
sudo apt install linux-source-6.12
sudo pmustat tables import --system /usr/src/linux-source-6.12.tar.xz
pmustat list 'l2_*'
```

# SEE ALSO

*pmustat*(1), *pmustat-list*(1), *pmustat-stat*(1), *pmustat-info*(1)
