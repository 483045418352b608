lib_sources += files('check.c', 'cpuid.c', 'host.c', 'pmu.c', 'policy.c', 'tasks.c', 'topology.c',
                     'tracefs.c')
