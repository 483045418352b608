lib_sources += files('attach.c', 'confine.c', 'read.c', 'regroup.c', 'self.c', 'site.c', 'source.c',
                     'standby.c', 'starve.c', 'switch.c', 'turns.c')
