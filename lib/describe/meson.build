lib_sources += files('access.c', 'capture.c', 'checks.c', 'events.c', 'pmus.c')
