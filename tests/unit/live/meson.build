unit_tests += [
  ['cgroup-identity', files('identity.c'),
   {'dependencies': [cmocka, cli_dep]}],
  ['serve-exposition',
   files('exposition.c', '../../../cli/serve/exposition.c',
         '../../../cli/serve/labels.c', '../../../cli/serve/removed.c',
         '../../../cli/serve/page.c', '../../../cli/serve/series.c', '../../../cli/serve/syntax.c'),
   {'dependencies': [cmocka, cli_dep, internal_dep]}],
  ['top-cells', files('cells.c', '../../../cli/top/columns.c'), {'dependencies': [cmocka, cli_dep]}],
]
