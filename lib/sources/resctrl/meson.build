lib_sources += files('caveat.c', 'cgroups.c', 'changes.c', 'checks.c', 'filters.c', 'fs.c',
                     'groups.c', 'ids.c', 'locate.c', 'mbm_event.c', 'members.c', 'migrations.c',
                     'ownership.c', 'placement.c', 'places.c', 'residue.c', 'sample.c', 'source.c',
                     'tally.c', 'tasks.c', 'tracker.c', 'visitors.c')
