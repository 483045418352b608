cmocka = dependency('cmocka', required: get_option('tests'))
test_programs = examples

# A unit is a folder's worth of cmocka programs; each folder adds its own to unit_tests as
# [name, sources, arguments for executable()].
unit_tests = []
foreach folder : ['compare', 'core', 'hw', 'imc', 'live', 'metrics', 'monitor', 'occupancy', 'sources', 'text']
  subdir('unit' / folder)
endforeach

if cmocka.found()
  foreach unit : unit_tests
    program = executable('unit-' + unit[0], unit[1], kwargs: unit[2], build_by_default: false)
    test(unit[0], program, protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}, timeout: 120)
    test_programs += program
  endforeach
  # It needs a kernel that lets this user count, which the cli suite checks first.
  test_programs += executable('library', 'cli/library.c', dependencies: [pmustat_dep, cmocka],
                              build_by_default: false)
  test_programs += executable('pauses', 'cli/pauses.c', dependencies: [pmustat_dep, cmocka],
                              build_by_default: false)
  test_programs += executable('commands', 'cli/commands.c', build_by_default: false,
                              dependencies: [pmustat_dep, cmocka])
endif

# Workloads with known counts, one source file each. Sanitizers would spoil the counts.
foreach name : ['calls', 'cgroup_work',
                'crowd', 'family', 'imc_writes', 'loop', 'old_kernel', 'sandbox', 'service',
                'stages', 'store', 'swarm', 'touch', 'visit']
  test_programs += executable(name, 'workloads' / name + '.c', dependencies: threads,
                              override_options: ['b_sanitize=none'], build_by_default: false,
                              c_args: cc.get_supported_arguments('-fno-sanitize=all'))
endforeach
foreach name : ['family', 'loop']
  test_programs += executable(name + '-strides', 'workloads' / name + '.c', dependencies: threads,
                              override_options: ['b_sanitize=none'], build_by_default: false,
                              c_args: ['-DLONG_STRIDES']
                                      + cc.get_supported_arguments('-fno-sanitize=all'))
endforeach

test_programs += shared_module('pmu_preload', 'models/pmu_preload.c', name_prefix: '',
                               override_options: ['b_sanitize=none'], build_by_default: false,
                               c_args: cc.get_supported_arguments('-fno-sanitize=all'))

alias_target('test-programs', test_programs + [libcore])
