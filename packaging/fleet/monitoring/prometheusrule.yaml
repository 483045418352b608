# Kustomize cannot include a file that is no resource, so the spec is a copy of ../rules.yml:
# sed -n '/^groups:/,$ { /^ *#/d; s/^./  &/p }' rules.yml
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pmustat
spec:
  groups:
    - name: pmustat-records
      rules:
        - record: instance:pmustat_instructions_per_cycle:ratio_rate5m
          expr: |
            rate(pmustat_machine_instructions_total[5m]) / (rate(pmustat_machine_cycles_total[5m]) > 0)
        - record: instance_event:pmustat_measured:ratio_rate5m
          expr: |
            rate(pmustat_event_running_seconds_total[5m])
              / (rate(pmustat_event_enabled_seconds_total[5m]) > 0)
        - record: pod_uid:pmustat_cpu_clock_seconds:rate5m
          expr: |
            sum by (job, instance, namespace, pod, pod_uid)
              (rate(pmustat_cgroup_cpu_clock_seconds_total{kind="pod"}[5m]))
        - record: pod_uid:pmustat_instructions_per_cycle:ratio_rate5m
          expr: |
            sum by (job, instance, namespace, pod, pod_uid)
                (rate(pmustat_cgroup_instructions_total{kind="pod"}[5m]))
              / (sum by (job, instance, namespace, pod, pod_uid)
                (rate(pmustat_cgroup_cycles_total{kind="pod"}[5m])) > 0)
        - record: unit:pmustat_cpu_clock_seconds:rate5m
          expr: |
            sum by (job, unit) (
                (pmustat_cgroup_cpu_clock_seconds_total{kind="unit"}
                   unless pmustat_cgroup_cpu_clock_seconds_total{kind="unit"} offset 5m
                   and on (job, instance) pmustat_build_info offset 5m) / 300
              or rate(pmustat_cgroup_cpu_clock_seconds_total{kind="unit"}[5m]))
        - record: container_id:pmustat_share_of_cache_misses:ratio_rate5m
          expr: |
            sum by (job, instance, namespace, pod, container, pod_uid, container_id)
                (rate(pmustat_cgroup_cache_misses_total{kind="container"}[5m]))
              / on (job, instance) group_left () (rate(pmustat_machine_cache_misses_total[5m]) > 0)
        - record: container_id:pmustat_share_of_cpu_time:ratio_rate5m
          expr: |
            sum by (job, instance, namespace, pod, container, pod_uid, container_id)
                (rate(pmustat_cgroup_cpu_clock_seconds_total{kind="container"}[5m]))
              / on (job, instance) group_left () (rate(pmustat_machine_cpu_clock_seconds_total[5m]) > 0)
        - record: container_id:pmustat_cpu_wait_seconds:rate5m
          expr: |
            sum by (job, instance, namespace, pod, container, pod_uid, container_id)
              (rate(pmustat_cgroup_cpu_wait_seconds_total{kind="container"}[5m]))
        - record: container_id:pmustat_preemptions:rate5m
          expr: |
            sum by (job, instance, namespace, pod, container, pod_uid, container_id)
              (rate(pmustat_cgroup_preemptions_total{kind="container"}[5m]))
        - record: container_id:pmustat_cpu_throttled_seconds:rate5m
          expr: |
            sum by (job, instance, namespace, pod, container, pod_uid, container_id) (
                rate(pmustat_cgroup_cpu_throttled_seconds_total{kind="container"}[5m])
                  + on (job, instance, pod_uid) group_left () sum by (job, instance, pod_uid)
                    (rate(pmustat_cgroup_cpu_throttled_seconds_total{kind="pod"}[5m]))
              or rate(pmustat_cgroup_cpu_throttled_seconds_total{kind="container"}[5m]))
        - record: container_id:pmustat_starved_seconds:rate5m
          expr: |
            (container_id:pmustat_cpu_wait_seconds:rate5m
                - container_id:pmustat_cpu_throttled_seconds:rate5m
                > container_id:pmustat_cpu_throttled_seconds:rate5m
              or container_id:pmustat_cpu_wait_seconds:rate5m
                unless container_id:pmustat_cpu_throttled_seconds:rate5m)
            unless container_id:pmustat_share_of_cpu_time:ratio_rate5m > 0.5
            unless container_id:pmustat_preemptions:rate5m == 0
    - name: pmustat-alerts
      rules:
        - alert: PmustatDown
          expr: up{job="pmustat"} == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "The exporter on {{ $labels.instance }} does not answer."
        - alert: PmustatEventLost
          expr: |
            pmustat_event_available == 0 and max_over_time(pmustat_event_available[6h]) == 1
              unless on (job, instance, event) pmustat_event_info{status="denied"}
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} no longer counts {{ $labels.event }}; pmustat_event_info says why."
        - alert: PmustatEventDenied
          expr: pmustat_event_info{status="denied"}
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} may not count {{ $labels.event }}: {{ $labels.reason }}"
        - alert: PmustatMostlyEstimated
          expr: instance_event:pmustat_measured:ratio_rate5m < 0.25
          for: 30m
          labels:
            severity: info
          annotations:
            summary: "{{ $labels.event }} has a counter {{ $value | humanizePercentage }} of the time on {{ $labels.instance }}; count fewer events."
        - alert: PmustatCgroupsFolded
          expr: pmustat_exporter_cgroups > pmustat_exporter_max_cgroups
          for: 15m
          labels:
            severity: info
          annotations:
            summary: "{{ $labels.instance }} folds cgroups into their ancestors; raise --max-cgroups or set --depth."
        - alert: PmustatThrottled
          expr: |
            container_id:pmustat_cpu_throttled_seconds:rate5m > 0.25
              unless container_id:pmustat_cpu_wait_seconds:rate5m < 0.25
          for: 15m
          labels:
            severity: info
          annotations:
            summary: "{{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}/{{ end }}{{ or $labels.container $labels.container_id }} is held back by its own or its pod's CPU limit on {{ $labels.instance }}."
        - alert: PmustatStarved
          expr: container_id:pmustat_starved_seconds:rate5m > 0.25
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}/{{ end }}{{ or $labels.container $labels.container_id }} waits for a CPU that others hold, {{ $value | humanizePercentage }} of the time, on {{ $labels.instance }}."
        - alert: PmustatCpuHog
          expr: |
            container_id:pmustat_share_of_cpu_time:ratio_rate5m > 0.5
              and on (job, instance) container_id:pmustat_starved_seconds:rate5m > 0.25
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}/{{ end }}{{ or $labels.container $labels.container_id }} takes {{ $value | humanizePercentage }} of the CPU time on {{ $labels.instance }}, where others starve."
        - alert: PmustatNoisyNeighbour
          expr: |
            container_id:pmustat_share_of_cache_misses:ratio_rate5m > 0.6
              and on (job, instance) rate(pmustat_machine_cache_misses_total[5m]) > 1e7
              and on (job, instance)
                count by (job, instance) (container_id:pmustat_share_of_cache_misses:ratio_rate5m) > 1
          for: 15m
          labels:
            severity: info
          annotations:
            summary: "{{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}/{{ end }}{{ or $labels.container $labels.container_id }} causes {{ $value | humanizePercentage }} of the cache misses on {{ $labels.instance }}."
