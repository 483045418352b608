lib_sources += files('by_exit.c', 'exit_tasks.c', 'ledger.c', 'samples.c', 'source.c')
if have_bpf
  lib_sources += [embed_bpf.process('slices.bpf.c'),
                  files('by_switch.c', 'kept.c', 'cgroup_targets.c', 'slices.c')]
endif
