serve_deps = [dependency('libevent', version: '>=2.1', required: get_option('serve')),
              dependency('libevent_openssl', required: get_option('serve')),
              dependency('openssl', version: '>=3.0', required: get_option('serve')),
              dependency('zlib', required: get_option('serve'))]
foreach needed : serve_deps
  if not needed.found()
    subdir_done()
  endif
endforeach
verb_programs += [['serve', files('access.c', 'cost.c', 'exporter.c', 'exposition.c', 'gzip.c',
                                  'http.c', 'labels.c', 'listen.c', 'main.c', 'page.c', 'removed.c',
                                  'series.c', 'syntax.c'),
                   serve_deps]]
