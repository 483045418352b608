ncurses = dependency('ncursesw', required: get_option('top'))
if ncurses.found()
  verb_programs += [['top', files('columns.c', 'draw.c', 'footer.c', 'keys.c', 'main.c', 'sample.c',
                                  'table.c', 'terminal.c', 'text.c', 'view.c'),
                     ncurses.partial_dependency(link_args: true)]]
endif
