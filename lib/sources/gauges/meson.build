lib_sources += files('constants.c', 'gpu.c', 'polling.c', 'sensors.c', 'ticks.c')
