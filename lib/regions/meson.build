lib_sources += files('canary.c', 'json.c', 'markers.c', 'recorder.c', 'regions.c', 'slots.c',
                     'table.c', 'thread.c')

libpmustat_markers = static_library(
  'pmustat-markers', 'stub.c', include_directories: lib_include, gnu_symbol_visibility: 'hidden',
  c_args: ['-DPMS_SONAME="libpmustat.so.@0@"'.format(meson.project_version().split('.')[0]),
           '-DPMS_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir'))],
  dependencies: [threads, dl], pic: true, install: true)
