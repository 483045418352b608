lib_sources += files('access.c', 'assignments.c', 'capture.c', 'checks.c', 'counting.c',
                     'events.c', 'gauges.c', 'pmus.c', 'probes.c', 'shares.c')
