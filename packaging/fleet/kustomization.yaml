# The exporter on every node: `kubectl apply -k` this folder, or name it in a kustomization of yours
# whose `images` points pmustat at your registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pmustat
resources:
  - namespace.yaml
  - daemonset.yaml
  - networkpolicy.yaml
