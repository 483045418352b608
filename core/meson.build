# No libc header is in reach, so the build itself keeps the core and the drivers freestanding.
# Meson drops an -isystem that names one of the compiler's own folders, hence -idirafter.
compiler_headers = run_command(cc.cmd_array(), '-print-file-name=include', check: true)
freestanding_args = ['-ffreestanding', '-nostdinc', '-idirafter', compiler_headers.stdout().strip()]

core_sources = files('allocator.c', 'caps.c', 'count.c', 'imc.c', 'monitor.c',
                     'occupancy.c', 'occupancy_read.c', 'occupancy_rotate.c')
libcore = static_library('pmustat-core', core_sources, include_directories: public_include,
                         c_args: freestanding_args, gnu_symbol_visibility: 'hidden', pic: true)

# Firmware compiles the drivers itself. This build is for the tests, whose models are the registers.
driver_sources = files('../drivers/arc.c', '../drivers/arc_events.c', '../drivers/armv8.c',
                       '../drivers/armv8_events.c', '../drivers/hw.c', '../drivers/hw_names.c',
                       '../drivers/imc.c', '../drivers/rdt.c')
libdrivers = static_library('pmustat-drivers', driver_sources, include_directories: public_include,
                            c_args: freestanding_args + ['-DPMUSTAT_EXTERNAL_REGISTERS'],
                            link_with: libcore, build_by_default: false)
