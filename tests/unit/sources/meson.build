unit_tests += [['wrap', files('wrap.c'), {'dependencies': [cmocka, internal_dep]}]]
