# A valgrind tool: one static program with valgrind's core in it, and so under the GPL.
valgrind = dependency('valgrind', version: '>=3.16', required: get_option('simulator'))
arch = valgrind.found() ? valgrind.get_variable(pkgconfig: 'arch') : ''
if not (get_option('simulator').require(
    arch in ['amd64', 'arm64'] and host_machine.endian() == 'little',
    error_message: 'the simulator runs on x86-64 and arm64').allowed())
  subdir_done()
endif

platform = valgrind.get_variable(pkgconfig: 'platform')
link_args = ['-static', '-no-pie', '-nodefaultlibs', '-nostartfiles', '-u', '_start',
             '-Wl,-Ttext-segment=' + valgrind.get_variable(pkgconfig: 'valt_load_address'),
             '-L' + valgrind.get_variable(pkgconfig: 'libdir') / 'valgrind',
             '-lcoregrind-' + platform, '-lvex-' + platform, '-lgcc', '-lgcc-sup-' + platform]
foreach symbol : ['vgPlain_getenv', 'vgPlain_di_notify_mmap', 'vgModuleLocal_read_debuginfo_dwarf3',
                  'vgModuleLocal_read_callframe_info_dwarf3', 'sanityCheckIRSB', 'do_deadcode_BB',
                  'cprop_BB', 'do_iropt_BB', 'vgPlain_split_up_argv',
                  'vgPlain_am_extend_into_adjacent_reservation_client',
                  'vgModuleLocal_am_barf_toolow']
  link_args += '-Wl,--wrap=' + symbol
endforeach

simulator = {
  'sources': files('cache.c', 'core.c', 'counts.c', 'decode.c', 'exec.c', 'instrument.c',
                   'limits.c', 'main.c', 'process.c', 'report.c', 'stack.c'),
  'dependencies': valgrind.partial_dependency(compile_args: true).as_system(),
  'c_args': ['-DVGA_' + arch, '-DVGO_linux', '-DVGP_@0@_linux'.format(arch),
             '-DVGPV_@0@_linux_vanilla'.format(arch),
             '-DPMUSTAT_VERSION="@0@"'.format(meson.project_version()), '-U_FORTIFY_SOURCE',
             '-fno-stack-protector', '-fno-builtin', '-fno-strict-aliasing',
             cc.get_supported_arguments('-fno-sanitize=all')],
  'link_args': link_args + cc.get_supported_arguments('-fno-sanitize=all'),
  'override_options': ['b_sanitize=none', 'b_pie=false', 'b_lto=false'],
}
