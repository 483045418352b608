# For `promtool test rules`. Machine a is in trouble in every way, and b in none.
rule_files: [../../packaging/fleet/rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="pmustat",instance="a"}', values: 1x10 0x50}
      - {series: 'up{job="pmustat",instance="b"}', values: 1x60}
      - {series: 'pmustat_event_available{instance="a",event="cycles"}', values: 1x10 0x50}
      - {series: 'pmustat_event_available{instance="b",event="cycles"}', values: 0x60}
      - {series: 'pmustat_event_enabled_seconds_total{instance="a",event="cycles"}', values: 0+60x60}
      - {series: 'pmustat_event_running_seconds_total{instance="a",event="cycles"}', values: 0+6x60}
      - {series: 'pmustat_event_enabled_seconds_total{instance="b",event="cycles"}', values: 0x60}
      - {series: 'pmustat_event_running_seconds_total{instance="b",event="cycles"}', values: 0x60}
      - {series: 'pmustat_exporter_cgroups{instance="a"}', values: 2001x60}
      - {series: 'pmustat_exporter_cgroups{instance="b"}', values: 2000x60}
      - {series: 'pmustat_exporter_max_cgroups{instance="a"}', values: 2000x60}
      - {series: 'pmustat_exporter_max_cgroups{instance="b"}', values: 2000x60}
      - {series: 'pmustat_machine_cache_misses_total{instance="a"}', values: 0+6000000000x60}
      - series: 'pmustat_cgroup_cache_misses_total{instance="a",kind="container",container_id="loud"}'
        values: 0+4500000000x60
      - series: 'pmustat_cgroup_cache_misses_total{instance="a",container_id="loud"}'
        values: 0+4500000000x60
      - series: 'pmustat_cgroup_cache_misses_total{instance="a",kind="container",container_id="quiet"}'
        values: 0+60x60
      - {series: 'pmustat_machine_cache_misses_total{instance="b"}', values: 0+6000000000x60}
      - series: 'pmustat_cgroup_cache_misses_total{instance="b",kind="container",container_id="alone"}'
        values: 0+6000000000x60
      - series: 'pmustat_cgroup_cache_misses_total{instance="b",kind="sandbox",container_id="pause"}'
        values: 0x60
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - {labels: '{alertname="PmustatDown",instance="a"}', value: 1}
          - {labels: '{alertname="PmustatEventLost",instance="a"}', value: 1}
          - {labels: '{alertname="PmustatMostlyEstimated",instance="a"}', value: 1}
          - {labels: '{alertname="PmustatCgroupsFolded",instance="a"}', value: 1}
          - {labels: '{alertname="PmustatNoisyNeighbour",instance="a"}', value: 1}
      - expr: sum(container_id:pmustat_share_of_cache_misses:ratio_rate5m{container_id="loud"})
        eval_time: 55m
        exp_samples:
          - {labels: '{}', value: 0.75}
  # A job that took 60 s of CPU between two scrapes, and a service that takes half a CPU.
  - interval: 1m
    input_series:
      - {series: 'pmustat_build_info{instance="a"}', values: 1x20}
      - series: 'pmustat_cgroup_cpu_clock_seconds_total{instance="a",kind="unit",unit="job"}'
        values: _x10 60x4 stale
      - series: 'pmustat_cgroup_cpu_clock_seconds_total{instance="a",kind="unit",unit="service"}'
        values: 1000+30x20
    promql_expr_test:
      - expr: sum by (unit) (unit:pmustat_cpu_clock_seconds:rate5m)
        eval_time: 12m
        exp_samples:
          - {labels: '{unit="job"}', value: 0.2}
          - {labels: '{unit="service"}', value: 0.5}
  # On a, a hog starves a victim, and two more are throttled. On b, one waits only for itself.
  - interval: 1m
    input_series:
      - {series: 'pmustat_machine_cpu_clock_seconds_total{instance="a"}', values: 0+120x30}
      - {series: 'pmustat_event_info{instance="a",event="cycles",status="denied"}', values: 1x30}
      - {series: 'pmustat_event_info{instance="b",event="cycles",status="unsupported"}', values: 1x30}
      - series: 'pmustat_cgroup_cpu_clock_seconds_total{instance="a",kind="container",pod_uid="hog",container="hog"}'
        values: 0+90x30
      - series: 'pmustat_cgroup_cpu_wait_seconds_total{instance="a",kind="container",pod_uid="hog",container="hog"}'
        values: 0+50x30
      - series: 'pmustat_cgroup_cpu_wait_seconds_total{instance="a",kind="container",pod_uid="victim",container="victim"}'
        values: 0+40x30
      - series: 'pmustat_cgroup_cpu_throttled_seconds_total{instance="a",kind="container",pod_uid="victim",container="victim"}'
        values: 0+0x30
      - series: 'pmustat_cgroup_cpu_wait_seconds_total{instance="a",kind="container",pod_uid="limited",container="limited"}'
        values: 0+57x30
      - series: 'pmustat_cgroup_cpu_throttled_seconds_total{instance="a",kind="container",pod_uid="limited",container="limited"}'
        values: 0+40x30
      - series: 'pmustat_cgroup_cpu_wait_seconds_total{instance="a",kind="container",pod_uid="by-pod",container="by-pod"}'
        values: 0+57x30
      - series: 'pmustat_cgroup_cpu_throttled_seconds_total{instance="a",kind="container",pod_uid="by-pod",container="by-pod"}'
        values: 0+0x30
      - series: 'pmustat_cgroup_cpu_throttled_seconds_total{instance="a",kind="pod",pod_uid="by-pod"}'
        values: 0+55x30
      - series: 'pmustat_cgroup_cpu_wait_seconds_total{instance="b",kind="container",pod_uid="pinned",container="pinned"}'
        values: 0+60x30
      - series: 'pmustat_cgroup_preemptions_total{instance="b",kind="container",pod_uid="pinned",container="pinned"}'
        values: 0+0x30
    promql_expr_test:
      - expr: count by (alertname, instance, container) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="PmustatEventDenied",instance="a"}', value: 1}
          - {labels: '{alertname="PmustatCpuHog",instance="a",container="hog"}', value: 1}
          - {labels: '{alertname="PmustatStarved",instance="a",container="victim"}', value: 1}
          - {labels: '{alertname="PmustatThrottled",instance="a",container="limited"}', value: 1}
          - {labels: '{alertname="PmustatThrottled",instance="a",container="by-pod"}', value: 1}
