cli_sources += files('cgroups.c', 'columns.c', 'json.c', 'main.c', 'output.c', 'separated.c',
                     'stat.c', 'table.c')
