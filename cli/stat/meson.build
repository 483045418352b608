cli_sources += files('backlog.c', 'input.c', 'option_table.c', 'options.c', 'run.c', 'stat.c',
                     'usage.c')
