cli_sources += files('cgroups.c', 'columns.c', 'encoding.c', 'json.c', 'list.c', 'list_print.c',
                     'main.c', 'options.c', 'output.c', 'separated.c', 'stat.c', 'table.c')
cli_sources += files('../list_options.c')
