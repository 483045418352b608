lib_sources += files('alias.c', 'arm.c', 'breakpoint.c', 'generic.c', 'match.c', 'modifiers.c',
                     'open.c', 'parse.c', 'refusal.c', 'resolve.c', 'spec.c', 'terms.c',
                     'tracepoint.c', 'unknown.c')
