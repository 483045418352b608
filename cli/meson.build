cli_include = include_directories('.')
libcli = static_library('cli', run_command(glob, 'common/*.c render/*.c', check: true).stdout().split(),
                        include_directories: cli_include, dependencies: pmustat_dep)
cli_dep = declare_dependency(link_with: libcli, include_directories: cli_include,
                             dependencies: pmustat_dep)
cli_sources = files(run_command(glob, '*.c stat/*.c', check: true).stdout().split())

# Verbs that link other libraries are programs of their own, so that they cannot slow the rest.
# Each folder adds itself to verb_programs as [verb, sources, dependencies].
verb_programs = []
foreach folder : ['compare', 'serve', 'top']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
