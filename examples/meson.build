examples = []
foreach name : ['count_code', 'regions', 'watch_cpus']
  examples += executable(name, name + '.c', dependencies: pmustat_dep, build_by_default: false)
  install_data(name + '.c', install_dir: doc_dir / 'examples', install_tag: 'doc')
endforeach
install_data('CMakeLists.txt', install_dir: doc_dir / 'examples', install_tag: 'doc')
