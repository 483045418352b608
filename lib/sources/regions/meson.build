lib_sources += files('events.c', 'rows.c', 'source.c', 'store.c', 'view.c')
