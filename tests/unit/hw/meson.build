register_models = files('../../models/arc_model.c', '../../models/armv8_model.c',
                        '../../models/machine.c')
foreach name : ['arc', 'armv8', 'models', 'races']
  unit_tests += [['hw-' + name, files(name + '.c') + register_models, {
    'c_args': '-DPMUSTAT_EXTERNAL_REGISTERS', 'include_directories': public_include,
    'link_with': libdrivers, 'dependencies': cmocka}]]
endforeach
