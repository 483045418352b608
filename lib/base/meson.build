lib_sources += files('cpuset.c', 'error.c', 'files.c', 'lazy.c', 'memory.c', 'replace.c',
                     'text.c')
