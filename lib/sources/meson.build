lib_sources += files('command.c', 'group.c', 'scope.c', 'tool.c', 'value.c')

foreach source : ['cgroup', 'imc', 'perf', 'resctrl']
  subdir(source)
endforeach
