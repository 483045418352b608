lib_sources += files('builtin.c', 'catalog.c', 'compile.c', 'expr.c', 'file.c', 'list.c',
                     'literal.c', 'metric.c', 'parse.c', 'probe.c', 'request.c', 'select.c',
                     'value.c')
