examples = []
foreach name : ['count_code', 'regions', 'watch_cpus']
  examples += executable(name, name + '.c', dependencies: pmustat_dep, build_by_default: false)
endforeach
