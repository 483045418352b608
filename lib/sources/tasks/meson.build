lib_sources += files('attached.c', 'command.c', 'exits.c', 'marks.c', 'reap.c', 'records.c', 'running.c', 'tree.c')
