cli_sources += files('backlog.c', 'control.c', 'hooks.c', 'input.c', 'option_table.c',
                     'options.c', 'output.c', 'run.c', 'stat.c', 'switches.c', 'usage.c')
