lib_sources += files('builtin.c', 'builtin_memory.c', 'builtin_topdown.c', 'catalog.c', 'compile.c',
                     'counters.c', 'expr.c', 'file.c', 'inputs.c', 'list.c', 'literal.c', 'metric.c',
                     'parse.c', 'perf_lines.c', 'perf_names.c', 'probe.c', 'request.c',
                     'select.c', 'topdown.c', 'value.c')
