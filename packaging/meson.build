# What a program needs to build against the library. The other headers are firmware's.
header_dir = get_option('includedir') / 'pmustat'
install_headers('../include/pmustat/pmustat.h', '../include/pmustat/status.h',
                '../include/pmustat/markers.h', '../include/pmustat/pmustat.hpp', subdir: 'pmustat')
install_subdir('../include/pmustat/api', install_dir: header_dir, install_tag: 'devel')

# An archive's hidden symbols still clash with a program's own. Joining the objects into one lets
# them be made local. Groups go first, or the final link could drop one that a local symbol needs.
objcopy = run_command(cc.cmd_array(), '-print-prog-name=objcopy', check: true).stdout().strip()
joined = custom_target(
  input: libpmustat_static, output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--force-group-allocation,--whole-archive',
            '@INPUT@', '-o', '@OUTPUT@'])
sealed = custom_target(input: joined, output: 'pmustat.o',
                       command: [objcopy, '--localize-hidden', '@INPUT@', '@OUTPUT@'])
static_library('pmustat', sealed, install: true)

import('pkgconfig').generate(libpmustat, description: 'Count hardware performance events')
import('pkgconfig').generate(libpmustat_markers,
                             description: 'Mark regions of code for pmustat --regions')

foreach name : ['pmustat-config.cmake', 'pmustat-config-version.cmake']
  configure_file(input: 'cmake' / name + '.in', output: name, install_tag: 'devel',
                 install_dir: get_option('libdir') / 'cmake/pmustat',
                 configuration: {'VERSION': meson.project_version(),
                                 'MAJOR': meson.project_version().split('.')[0],
                                 'LIBDIR': get_option('prefix') / get_option('libdir'),
                                 'INCLUDEDIR': get_option('prefix') / get_option('includedir')})
endforeach

# Each shell's file finds `candidates` two folders up from itself.
data_dir = get_option('datadir')
install_data('completion/candidates.sh', rename: 'candidates', install_dir: data_dir / 'pmustat',
             install_mode: 'rwxr-xr-x', install_tag: 'completion')
foreach shell, path : {'bash': 'bash-completion/completions/pmustat',
                       'zsh': 'zsh/site-functions/_pmustat',
                       'fish': 'fish/vendor_completions.d/pmustat.fish'}
  install_data('completion/pmustat.' + shell, rename: path, install_dir: data_dir,
               install_tag: 'completion')
endforeach

foreach folder : ['fleet', 'fleet-resctrl']
  install_subdir(folder, install_dir: doc_dir / 'packaging', install_tag: 'doc')
endforeach
install_data('fleet/pmustat.service', install_dir: 'lib/systemd/system', install_tag: 'systemd')
