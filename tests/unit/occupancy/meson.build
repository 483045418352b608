foreach name : ['model', 'rdt', 'rules', 'threads']
  unit_tests += [['occupancy-' + name, files(name + '.c', 'rig.c'), {
    'include_directories': public_include, 'link_with': [libcore, libdrivers],
    'dependencies': [cmocka, threads]}]]
endforeach
