unit_tests += [['imc-sequence', files('sequence.c', 'model.c'), {
  'include_directories': public_include, 'link_with': libdrivers, 'dependencies': cmocka}]]
unit_tests += [['imc-lease', files('lease.c'), {'dependencies': [internal_dep, cmocka]}]]
