foreach name : ['formula', 'plan']
  unit_tests += [['metrics-' + name, files(name + '.c'), {'dependencies': [cmocka, internal_dep]}]]
endforeach

# For the cli and tables suites: stat's report, from counts that the test chooses.
test_programs += executable('replay', 'replay.c', dependencies: [cli_dep, internal_dep],
                            build_by_default: false)
