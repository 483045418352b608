lib_sources += files('constants.c', 'gpu.c', 'sensors.c', 'ticks.c')
