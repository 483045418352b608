# No libc header is in reach, so the build itself keeps the core and the drivers freestanding.
compiler_headers = run_command(cc.cmd_array(), '-print-file-name=include', check: true)
freestanding_args = ['-ffreestanding', '-nostdinc', '-isystem', compiler_headers.stdout().strip()]

core_sources = files(run_command(glob, '*.c', check: true).stdout().split())
libcore = static_library('pmustat-core', core_sources, include_directories: public_include,
                         c_args: freestanding_args, gnu_symbol_visibility: 'hidden', pic: true)
