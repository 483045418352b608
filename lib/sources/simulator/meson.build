lib_sources += files('report.c', 'source.c')
lib_args += '-DPMS_BIN_DIR="@0@"'.format(get_option('prefix') / get_option('bindir'))
