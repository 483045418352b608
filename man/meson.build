scdoc = find_program('scdoc', native: true, required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

pages = ['libpmustat.3', 'pmustat.1', 'pmustat-imc.1', 'pmustat-info.1', 'pmustat-list.1',
         'pmustat-perf.1', 'pmustat-stat.1', 'pmustat-tables.1']
foreach verb : verb_programs
  pages += 'pmustat-@0@.1'.format(verb[0])
endforeach

foreach page : pages
  custom_target(input: page + '.scd', output: page, command: scdoc, feed: true, capture: true,
                install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1],
                install_tag: 'man')
endforeach
