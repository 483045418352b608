lib_sources += files('by_perf.c', 'cgroups.c', 'checks.c', 'counters.c', 'cpu_state.c', 'mount.c',
                     'resolve.c', 'scan.c', 'seats.c', 'select.c', 'source.c', 'tree.c', 'watch.c')

libbpf = dependency('libbpf', version: '>=1.0', required: get_option('bpf'))
clang = find_program('clang', native: true, required: get_option('bpf'))
bpftool = find_program('bpftool', '/usr/sbin/bpftool', native: true, required: get_option('bpf'))
have_bpf = libbpf.found() and clang.found() and bpftool.found()
lib_args += '-DPMS_HAVE_BPF=@0@'.format(have_bpf.to_int())
if not have_bpf
  subdir_done()
endif

# BPF is the same on every machine of one byte order. It needs only the kernel's integer types
# from <asm/>, which the compiler does not look for when it is not targeting a real machine.
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
headers = libbpf.get_variable(pkgconfig: 'includedir')
compiled = custom_target(
  input: 'charge.bpf.c', output: 'charge.debug.o', depend_files: 'charge.h',
  command: [clang, '--target=' + (host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb'),
            '-mcpu=v2', '-O2', '-g', '-Wall', '-Wextra', get_option('werror') ? '-Werror' : [],
            '-idirafter', headers, '-idirafter', headers / multiarch,
            '-c', '@INPUT@', '-o', '@OUTPUT@'])
# Linking keeps the type information that loading needs and drops the rest of the debug data.
linked = custom_target(input: compiled, output: 'charge.bpf',
                       command: [bpftool, 'gen', 'object', '@OUTPUT@', '@INPUT@'])
embedded = custom_target(input: ['embed.sh', linked], output: 'charge_object.c', capture: true,
                         command: ['sh', '@INPUT@'])

lib_sources += [embedded, files('bpf_setup.c', 'bpf_values.c', 'by_bpf.c', 'layout.c',
                                'program.c')]
lib_deps += libbpf.partial_dependency(compile_args: true)
