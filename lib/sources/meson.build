lib_sources += files('command.c', 'perf.c', 'perf_attach.c', 'perf_confine.c', 'perf_read.c',
                     'perf_site.c', 'scope.c', 'self.c', 'tool.c', 'value.c')
