project('pmustat', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-fno-math-errno',
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
  '-Wwrite-strings', '-Wpointer-arith',
  cc.get_supported_arguments('-Wno-format-truncation'),
  language: 'c')

# A held command would otherwise bind its symbols after the fork, at a page fault for each table.
add_project_link_arguments(cc.get_supported_link_arguments('-Wl,-z,now'), language: 'c')

# Older headers lack these. New system calls have had one number on all architectures since 5.1.
foreach name, number : {'fsopen': 430, 'fsconfig': 431, 'fsmount': 432, 'pidfd_open': 434,
                        'close_range': 436}
  if not cc.has_header_symbol('sys/syscall.h', 'SYS_' + name)
    add_project_arguments('-DSYS_@0@=@1@'.format(name, number), language: 'c')
  endif
endforeach
if not cc.has_header('sys/queue.h')
  error('musl comes without <sys/queue.h>; on Alpine, install bsd-compat-headers')
endif

public_include = include_directories('include')
threads = dependency('threads')
# Before glibc 2.34, dlopen() had a library of its own.
dl = dependency('dl')

subdir('core')
subdir('lib')
subdir('cli')
subdir('simulator')

# The command finds the verbs' programs beside itself, so an installed tree can be moved. It starts
# 3% sooner with its code and constants in one mapping, as they are by default outside x86.
executable('pmustat', cli_sources, files('cli/capabilities.c', 'cli/programs.c'),
           dependencies: cli_dep, install: true,
           link_args: cc.get_supported_link_arguments('-Wl,-z,noseparate-code'),
           c_args: '-DVERB_DIR="@0@"'.format(get_option('prefix') / get_option('bindir')))
foreach verb : verb_programs
  executable('pmustat-' + verb[0], verb[1], dependencies: [cli_dep, verb[2]], install: true)
endforeach

if is_variable('simulator')
  executable('pmustat-simulator', kwargs: simulator, install: true)
endif

doc_dir = get_option('datadir') / 'doc/pmustat'
install_subdir('docs', install_dir: doc_dir, install_tag: 'doc')
install_data('README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', 'LICENSE', install_dir: doc_dir,
             install_tag: 'doc')

subdir('man')
subdir('packaging')
subdir('examples')
subdir('tests')
