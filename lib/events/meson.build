lib_sources += files('all_tracepoints.c', 'arc.c', 'arm.c', 'breakpoint.c', 'gauges.c',
                     'generic.c', 'match.c', 'modifiers.c',
                     'open.c', 'parse.c', 'placement.c', 'probe.c',
                     'pseudo.c', 'refusal.c', 'resolve.c', 'simulated.c',
                     'spec.c',
                     'terms.c', 'tracepoint.c', 'unknown.c')
