project('pmustat', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-fno-math-errno',
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
  '-Wwrite-strings', '-Wpointer-arith',
  cc.get_supported_arguments('-Wno-format-truncation'),
  language: 'c')

public_include = include_directories('include')
threads = dependency('threads')
glob = ['sh', '-c', 'for f in $1; do [ ! -e "$f" ] || echo "$f"; done', 'glob']

subdir('core')
subdir('lib')
subdir('cli')

verb_dir = get_option('libexecdir') / 'pmustat'
executable('pmustat', cli_sources, dependencies: cli_dep, install: true,
           c_args: '-DVERB_DIR="@0@"'.format(get_option('prefix') / verb_dir))
foreach verb : verb_programs
  executable('pmustat-' + verb[0], verb[1], dependencies: [cli_dep, verb[2]], install: true,
             install_dir: verb_dir)
endforeach

subdir('examples')
subdir('tests')
