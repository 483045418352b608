lib_include = [public_include, include_directories('.')]
lib_args = ['-DPMUSTAT_VERSION="@0@"'.format(meson.project_version())]
lib_deps = [threads, dl]

# These are loaded on first use, so the build takes only their headers.
json_c = dependency('json-c', required: get_option('json'))
libarchive = dependency('libarchive', required: get_option('archive'))
foreach name, library : {'JSON': json_c, 'ARCHIVE': libarchive}
  lib_args += '-DPMS_HAVE_@0@=@1@'.format(name, library.found().to_int())
  lib_deps += library.partial_dependency(compile_args: true)
endforeach

lib_sources = []
foreach folder : ['base', 'host', 'probes', 'events', 'plan', 'sources', 'meter', 'describe',
                  'tables', 'metrics', 'regions']
  subdir(folder)
endforeach

# Tests link this archive, with its internal symbols. packaging/ makes the one that is installed.
libpmustat_static = static_library(
  'pmustat', lib_sources, objects: libcore.extract_all_objects(recursive: false),
  include_directories: lib_include, c_args: lib_args, dependencies: lib_deps,
  gnu_symbol_visibility: 'hidden', pic: true)
libpmustat = shared_library(
  'pmustat', link_whole: libpmustat_static, dependencies: [threads, dl],
  version: meson.project_version(), link_depends: 'libpmustat.map',
  # Threads that used a marker call into the library as they exit, so dlclose() must leave it.
  link_args: ['-Wl,-z,nodelete',
              '-Wl,--version-script=' + meson.current_source_dir() / 'libpmustat.map'],
  install: true)

# For programs, which see the public header alone; and for unit tests, which see everything.
pmustat_dep = declare_dependency(link_with: libpmustat_static, include_directories: public_include,
                                 dependencies: [threads, dl])
internal_dep = declare_dependency(include_directories: lib_include, compile_args: lib_args,
                                  dependencies: [pmustat_dep, lib_deps])
