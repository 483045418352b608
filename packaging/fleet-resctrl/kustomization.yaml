# The exporter with cache occupancy and memory traffic. Each node must have resctrl mounted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../fleet
patches:
  - path: daemonset.yaml
