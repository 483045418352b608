lib_sources += files('by_perf.c', 'cgroups.c', 'checks.c', 'counters.c', 'cpu_state.c', 'mount.c',
                     'nesting.c', 'perf_values.c',
                     'resolve.c', 'rows.c', 'scan.c', 'select.c', 'slots.c',
                     'source.c', 'tree.c', 'waits.c', 'watch.c')
if have_bpf
  lib_sources += [embed_bpf.process('charge.bpf.c'),
                  files('bpf_setup.c', 'bpf_values.c', 'by_bpf.c', 'loans.c', 'program.c',
                        'rotation.c')]
endif
