foreach name : ['allocator', 'caps', 'count']
  unit_tests += [['core-' + name, files(name + '.c'), {
    'include_directories': public_include, 'link_with': libcore, 'dependencies': cmocka}]]
endforeach
