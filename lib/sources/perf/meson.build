lib_sources += files('attach.c', 'confine.c', 'read.c', 'self.c', 'site.c', 'source.c',
                     'switch.c', 'turns.c')
