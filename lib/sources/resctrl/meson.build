lib_sources += files('cgroups.c', 'checks.c', 'doubt.c', 'fs.c', 'groups.c', 'ids.c', 'members.c',
                     'ownership.c', 'placement.c', 'places.c', 'quiet.c', 'sample.c', 'source.c',
                     'survey.c', 'tally.c', 'tasks.c', 'tracker.c')
