unit_tests += [
  ['compare-statistics', files('statistics.c', '../../../cli/compare/statistics.c'),
   {'dependencies': [cmocka, libm], 'include_directories': cli_include}],
  ['compare-simulations', files('simulations.c', '../../../cli/compare/outliers.c',
                                '../../../cli/compare/statistics.c'),
   {'dependencies': [cmocka, libm], 'include_directories': cli_include}],
]
