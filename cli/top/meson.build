ncurses = dependency('ncursesw', required: get_option('top'))
if ncurses.found()
  verb_programs += [['top', files('columns.c', 'draw.c', 'footer.c', 'keys.c', 'main.c', 'table.c',
                                  'terminal.c', 'text.c', 'view.c', 'watch.c'),
                     ncurses.partial_dependency(link_args: true)]]
endif
