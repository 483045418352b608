scdoc = find_program('scdoc', native: true, required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

pages = ['libpmustat.3', 'pmustat.1', 'pmustat-imc.1', 'pmustat-info.1', 'pmustat-list.1',
         'pmustat-perf.1', 'pmustat-stat.1', 'pmustat-tables.1']
foreach verb : verb_programs
  pages += 'pmustat-@0@.1'.format(verb[0])
endforeach

# A page of the library has a link for each further name in its NAME section.
foreach first : ['command_new', 'host_open', 'imc_open', 'markers', 'meter_open', 'open',
                 'plan_add_metrics', 'plan_new', 'regions_open', 'snapshot_row']
  page = 'pmustat_@0@.3'.format(first)
  pages += page
  section = import('fs').read(page + '.scd').split('# NAME')[1].split(' -')[0]
  foreach name : section.replace(',', ' ').split()
    if name + '.3' != page
      install_symlink(name + '.3', pointing_to: page, install_dir: get_option('mandir') / 'man3',
                      install_tag: 'man')
    endif
  endforeach
endforeach

foreach page : pages
  custom_target(input: page + '.scd', output: page, command: scdoc, feed: true, capture: true,
                install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1],
                install_tag: 'man')
endforeach
