# libpfm4 is loaded on first use, and has no pkg-config file.
have_libpfm = cc.has_header('perfmon/pfmlib_perf_event.h', required: get_option('libpfm'))
lib_args += '-DPMS_HAVE_LIBPFM=@0@'.format(have_libpfm.to_int())

lib_sources += files('attached.c')
lib_sources += files('arm.c', 'builder.c', 'encode.c', 'formula.c', 'import.c', 'index.c',
                     'intel.c', 'json.c', 'libpfm.c', 'mapfile.c', 'model.c', 'select.c', 'table.c',
                     'tarball.c', 'tree.c', 'vendor.c')
