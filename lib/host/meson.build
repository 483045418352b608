lib_sources += files('alias.c', 'check.c', 'cpuid.c', 'host.c', 'pmu.c', 'policy.c', 'tasks.c',
                     'topology.c', 'tracefs.c', 'uncore.c')
