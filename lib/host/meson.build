lib_sources += files('alias.c', 'check.c', 'cpuid.c', 'facts.c', 'gpu.c', 'host.c', 'pmu.c',
                     'policy.c', 'sensors.c', 'tasks.c', 'topology.c', 'tracefs.c', 'uncore.c')
