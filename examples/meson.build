examples = []
foreach name : ['count_code', 'markers', 'regions', 'watch_cpus']
  examples += executable(name, name + '.c', dependencies: pmustat_dep, build_by_default: false)
  install_data(name + '.c', install_dir: doc_dir / 'examples', install_tag: 'doc')
endforeach
install_data('CMakeLists.txt', 'google_benchmark.cpp', install_dir: doc_dir / 'examples',
             install_tag: 'doc')
