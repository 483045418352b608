lib_sources += files('define.c', 'files.c', 'named.c')

# Both are loaded on first use. Zydis has no pkg-config file, and a new soname in each release.
on_x86 = host_machine.cpu_family() == 'x86_64'
libdw = dependency('libdw', required: get_option('probes'))
have_libdw = libdw.found() and (not on_x86 or cc.has_header_symbol(
  'Zydis/Zydis.h', 'ZydisDecoderDecodeInstruction', required: get_option('probes')))
lib_args += '-DPMS_HAVE_LIBDW=@0@'.format(have_libdw.to_int())
can_decode = have_libdw and (on_x86 or host_machine.cpu_family() == 'aarch64')
if have_libdw
  lib_deps += libdw.partial_dependency(compile_args: true)
  lib_sources += files('binary.c', 'decode.c', 'demangle.c', 'go.c', 'inlined.c', 'kept.c',
                       'rust.c', 'search.c', 'symbols.c', 'user.c')
endif
if can_decode
  lib_sources += files('ways_out.c')
endif
if can_decode and on_x86
  minor = cc.compute_int('ZYDIS_VERSION_MINOR(ZYDIS_VERSION)', prefix: '#include <Zydis/Zydis.h>')
  lib_args += '-DPMS_ZYDIS_SONAME="libZydis.so.4.@0@"'.format(minor)
endif
