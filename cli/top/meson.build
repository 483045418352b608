ncurses = dependency('ncursesw', required: get_option('top'))
if ncurses.found()
  verb_programs += [['top', files('batch.c', 'columns.c', 'diagnosis.c', 'draw.c', 'draw_processes.c',
                                  'footer.c', 'keys.c', 'label.c', 'machine.c', 'main.c',
                                  'processes.c', 'sample.c', 'table.c', 'terminal.c', 'text.c',
                                  'view.c'),
                     ncurses.partial_dependency(link_args: true)]]
endif
