# Only the namespace of Prometheus may connect, and the exporter may connect to nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pmustat
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: pmustat
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: metrics
