lib_sources += files('caveat.c', 'cgroups.c', 'changes.c', 'checks.c', 'fs.c', 'groups.c', 'ids.c',
                     'locate.c', 'members.c', 'ownership.c', 'placement.c', 'places.c', 'sample.c',
                     'source.c', 'tally.c', 'tasks.c', 'tracker.c')
