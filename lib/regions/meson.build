lib_sources += files('json.c', 'markers.c', 'recorder.c', 'regions.c', 'slots.c', 'table.c')
