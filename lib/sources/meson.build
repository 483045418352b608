lib_sources += files('arc.c', 'behalf.c', 'command.c', 'group.c', 'ring.c', 'scope.c',
                     'table.c', 'tool.c', 'value.c')

foreach source : ['bpf', 'cgroup', 'imc', 'perf', 'programs', 'regions', 'resctrl', 'simulator', 'tasks']
  subdir(source)
endforeach
