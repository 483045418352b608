lib_sources += files('source.c')
lib_args += '-DPMS_HAVE_FUNCTIONS=@0@'.format((have_bpf and can_decode).to_int())
if have_bpf and can_decode
  lib_sources += [embed_bpf.process('calls.bpf.c'),
                  files('counters.c', 'program.c', 'resolve.c', 'stubs.c')]
endif
