lib_sources += files('cpuset.c', 'error.c', 'files.c', 'lazy.c', 'memory.c', 'replace.c',
                     'text.c', 'thread.c')
lib_args += '-DPMS_HAVE_BARE_FORK=@0@'.format(cc.has_function('_Fork').to_int())
