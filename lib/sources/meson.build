lib_sources += files('arc.c', 'behalf.c', 'child.c', 'command.c', 'group.c', 'probed.c', 'ring.c',
                     'scope.c', 'shortfall.c', 'spawner.c', 'table.c', 'tool.c', 'uprobes.c',
                     'value.c')

foreach source : ['bpf', 'cgroup', 'function', 'gauges', 'imc', 'perf', 'programs', 'regions', 'resctrl', 'simulator', 'tasks']
  subdir(source)
endforeach
