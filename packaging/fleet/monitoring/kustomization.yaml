# For a cluster with the Prometheus Operator, beside the folder above.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pmustat
resources:
  - podmonitor.yaml
  - prometheusrule.yaml
