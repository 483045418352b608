unit_tests += [['text', files('text.c'), {'dependencies': [cmocka, cli_dep]}]]
