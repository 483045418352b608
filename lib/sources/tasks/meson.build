lib_sources += files('attached.c', 'command.c', 'descendants.c', 'exits.c', 'family.c', 'marks.c',
                     'reap.c', 'records.c', 'running.c', 'tree.c')
