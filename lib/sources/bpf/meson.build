libbpf = dependency('libbpf', version: '>=1.0', required: get_option('bpf'))
clang = find_program('clang', native: true, required: get_option('bpf'))
bpftool = find_program('bpftool', '/usr/sbin/bpftool', native: true, required: get_option('bpf'))
have_bpf = libbpf.found() and clang.found() and bpftool.found() and cc.has_header_symbol(
  'linux/bpf.h', 'BPF_F_TEST_RUN_ON_CPU', required: get_option('bpf'))
lib_args += '-DPMS_HAVE_BPF=@0@'.format(have_bpf.to_int())
if not have_bpf
  subdir_done()
endif

lib_sources += files('btf.c', 'driver.c', 'loader.c')
lib_deps += libbpf.partial_dependency(compile_args: true)

# BPF is the same on every machine of one byte order. It needs only the kernel's integer types
# from <asm/>, which the compiler does not look for when it is not targeting a real machine.
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
headers = libbpf.get_variable(pkgconfig: 'includedir')

# `lib_sources += embed_bpf.process('NAME.bpf.c')` defines pms_NAME_image for pms_bpf_load().
embed_bpf = generator(
  find_program('embed.sh'), output: '@BASENAME@.image.c', depfile: '@BASENAME@.image.d',
  arguments: ['@BASENAME@', '@OUTPUT@', bpftool.full_path(), clang.full_path(),
              '--target=' + (host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb'),
              '-mcpu=v2', '-O2', '-g', '-Wall', '-Wextra',
              get_option('werror') ? '-Werror' : '-Wno-error',
              '-I', meson.project_source_root() / 'lib',
              '-idirafter', headers, '-idirafter', headers / multiarch,
              '-MD', '-MF', '@DEPFILE@', '@INPUT@'])
