lib_sources += files('assignments.c', 'bundles.c', 'demand.c', 'fit.c', 'groups.c', 'index.c',
                     'passes.c', 'plan.c', 'require.c', 'trial.c')
