libevent = dependency('libevent', version: '>=2.1', required: get_option('serve'))
if libevent.found()
  verb_programs += [['serve', files('cost.c', 'exporter.c', 'exposition.c', 'http.c',
                                    'labels.c', 'listen.c', 'main.c', 'page.c', 'removed.c',
                                    'series.c', 'syntax.c'),
                     libevent]]
endif
