cli_include = include_directories('.')
common_sources = files('common/deferred_close.c', 'common/escape.c', 'common/fail.c',
                       'common/group_signal.c', 'common/layout.c', 'common/number.c',
                       'common/out.c', 'common/process.c', 'common/request.c', 'common/runner.c',
                       'common/options.c', 'common/stall.c', 'common/sweeper.c')
common_sources += files('common/engines.c', 'common/identity.c', 'common/kubelet.c',
                        'common/names.c')
render_sources = files('render/cell.c', 'render/csv.c', 'render/derived.c', 'render/json.c',
                       'render/figures.c', 'render/order.c', 'render/picture.c',
                       'render/metrics.c', 'render/plan.c', 'render/reasons.c', 'render/report.c',
                       'render/separated.c', 'render/table.c', 'render/topdown.c', 'render/tree.c')
render_sources += files('render/idle_rows.c')
libcli = static_library('cli', common_sources, render_sources, include_directories: cli_include,
                        dependencies: pmustat_dep)
# Before glibc 2.34, timers had a library of their own.
librt = cc.find_library('rt', required: false)
cli_dep = declare_dependency(link_with: libcli, include_directories: cli_include,
                             dependencies: [pmustat_dep, librt])
cli_sources = files('imc.c', 'info.c', 'list.c', 'main.c', 'tables.c')
subdir('stat')
subdir('perf')

# Verbs that link other libraries are programs of their own, so that they cannot slow the rest.
# Each folder adds itself to verb_programs as [verb, sources, dependencies].
verb_programs = []
subdir('compare')
subdir('serve')
subdir('top')
