unit_tests += [['monitor', files('test_monitor.c'),
                {'dependencies': cmocka, 'include_directories': public_include,
                 'link_with': libcore}]]
