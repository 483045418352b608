pmustat-serve(1)

# NAME

pmustat-serve - export performance counts to Prometheus

# SYNOPSIS

*pmustat serve* [*--listen* _ADDRESS_:_PORT_] [*-e* _EVENTS_] [*-M* _METRICS_] [*-G* _CGROUP_]... [_OPTION_...]

# DESCRIPTION

Counts events for the machine and for each cgroup, and serves the totals at
*/metrics*. */healthz* answers 200, or 503 while the counters cannot be read.
The address is written to standard output once it is ready.

An event has the series *pmustat_machine_NAME* and *pmustat_cgroup_NAME*. A
cgroup's counter includes all below it, and never falls. Cgroups with one value
of the label *kind* or *depth* never nest, so fix one of the two before adding
up. What cannot be counted has no series, and *pmustat_event_available* is 0.

It needs CAP_PERFMON and CAP_BPF; where kernel.perf_event_paranoid is above 2,
CAP_SYS_ADMIN too. Cache occupancy and memory traffic need root.

The labels *namespace*, *pod* and *container* give a cgroup's workload; see
*--host-root* in *pmustat*(1).

# OPTIONS

*--listen* _ADDRESS_:_PORT_
	The default is 127.0.0.1:9768. Put an IPv6 address in brackets. _PORT_ alone
	is on loopback, and :_PORT_ on every address. Port 0 is any free port.

*--tls-cert* _FILE_; *--tls-key* _FILE_
	Serve HTTPS with this certificate and key, both in PEM. These files and the
	next two are read again when they change, and at SIGHUP.

*--tls-client-ca* _FILE_
	Serve */metrics* only to clients with a certificate that this CA has signed.

*--bearer-token-file* _FILE_
	Serve */metrics* only to clients that send the token in _FILE_.

*--timeout* _SECONDS_
	How long a client has for a request and its answer. The default is 10.

*--keep-removed* _SECONDS_
	Serve a removed cgroup's final counts for this long after the first scrape
	that has them. The default is 300.

*-e*, *--event* _EVENTS_
	The default is cpu-clock, context-switches, cpu-migrations, page-faults,
	cycles, instructions, cache-references, cache-misses, branch-misses,
	llc_occupancy, mbm_total_bytes, core_energy, cpu_wait, cpu_throttled,
	memory_stall, io_stall and preemptions.

*-M*, *--metrics* _METRICS_
	Export each as a gauge over the time since an earlier scrape, and its events
	as counters.

*-G*, *--cgroup* _PATH_
	Export this cgroup and all below it, instead of the whole tree. May be
	repeated. The machine's series then take counters of their own.

*-C*, *--cpu* _CPUS_
	Count only on these CPUs, such as 0-3,8. Every series then covers only those.

*--depth* _N_
	Fold cgroups more than _N_ levels down into their ancestors.

*--max-cgroups* _N_
	Give at most _N_ cgroups series, and fold the rest into their ancestors. The
	default is 2000.

*--counters*, *--metric-file*, *--sysroot*, *--cpuid*, *--tables*
	As in *pmustat-stat*(1).

*-h*, *--help*
	Show a summary.

# EXIT STATUS

0 after SIGTERM, SIGINT or SIGQUIT, and 125 on failure.

# EXAMPLES

```
pmustat serve --listen :9768 --depth 4
```

The ten containers with most cache misses, in PromQL:

```
topk(10, rate(pmustat_cgroup_cache_misses_total{kind="container"}[5m]))
```

# SEE ALSO

*pmustat*(1), *pmustat-stat*(1), *pmustat-top*(1)
