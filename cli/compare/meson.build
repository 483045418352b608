libm = cc.find_library('m', required: false)
# Each child would otherwise look up the same symbols again, between its fork and its exec.
bind_now = declare_dependency(link_args: '-Wl,-z,now')
if json_c.found()
  verb_programs += [['compare', files(
    'analysis.c', 'baseline_read.c', 'baseline_write.c', 'cells.c', 'collect.c', 'commands.c',
    'definition.c', 'fields.c', 'functions.c', 'gate.c', 'launch.c', 'main.c', 'markdown.c',
    'notes.c', 'options.c', 'order.c', 'outliers.c', 'progress.c', 'record.c', 'rounds.c',
    'rows.c', 'save.c', 'statistics.c', 'stderr_tail.c', 'table.c', 'words.c'),
                     [json_c, libm, bind_now]]]
endif
