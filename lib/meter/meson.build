lib_sources += files('difference.c', 'mean.c', 'meter.c', 'missing.c', 'pauses.c', 'places.c',
                     'present.c', 'rank.c', 'read.c', 'rests.c', 'rows.c', 'simple.c', 'snapshot.c',
                     'sum.c', 'totals.c', 'union.c', 'verdicts.c')
