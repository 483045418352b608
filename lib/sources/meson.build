lib_sources += files('behalf.c', 'command.c', 'group.c', 'scope.c', 'table.c', 'tool.c', 'value.c')

foreach source : ['bpf', 'cgroup', 'imc', 'perf', 'resctrl']
  subdir(source)
endforeach
