apiVersion: v1
kind: Namespace
metadata:
  name: pmustat
  labels:
    # The baseline standard allows neither host paths nor CAP_PERFMON.
    pod-security.kubernetes.io/enforce: privileged
