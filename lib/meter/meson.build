lib_sources += files('difference.c', 'mean.c', 'meter.c', 'pauses.c', 'places.c', 'rank.c', 'present.c', 'read.c',
                     'rows.c', 'simple.c', 'snapshot.c', 'sum.c', 'totals.c', 'union.c', 'verdicts.c')
