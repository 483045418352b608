lib_sources += files('arrange.c', 'bundles.c', 'counters.c', 'demand.c', 'filter.c', 'fit.c',
                     'groups.c', 'hybrid.c', 'index.c', 'modes.c', 'passes.c', 'plan.c',
                     'require.c', 'rotation.c', 'split.c', 'trial.c', 'unmerge.c')
