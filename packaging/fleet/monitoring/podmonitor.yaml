apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pmustat
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmustat
  podMetricsEndpoints:
    - port: metrics
      honorLabels: true
      relabelings:
        # These would name the exporter's own pod in every series that has no workload.
        - action: labeldrop
          regex: namespace|pod|container
        - targetLabel: job
          replacement: pmustat
        - targetLabel: instance
          sourceLabels: [__meta_kubernetes_pod_node_name]
