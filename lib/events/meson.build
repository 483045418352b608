lib_sources += files('arc.c', 'arm.c', 'breakpoint.c', 'generic.c', 'match.c', 'modifiers.c',
                     'open.c', 'parse.c', 'placement.c', 'probe.c',
                     'pseudo.c', 'refusal.c', 'resolve.c', 'simulated.c',
                     'spec.c',
                     'terms.c', 'tracepoint.c', 'unknown.c')
