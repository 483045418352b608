lib_sources += files('choose.c', 'control.c', 'debugfs.c', 'diagnose.c', 'journal.c', 'source.c',
                     'status.c', 'store.c', 'watch.c')
