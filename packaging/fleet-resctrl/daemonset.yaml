apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pmustat
spec:
  template:
    spec:
      # resctrl takes threads by their ids.
      hostPID: true
      containers:
        - name: pmustat
          securityContext:
            # The runtimes' default profile forbids writing below /sys/fs.
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            - name: resctrl
              mountPath: /sys/fs/resctrl
            # Two tracepoints tell of short processes that change cgroup.
            - name: tracing
              mountPath: /sys/kernel/tracing
              readOnly: true
      volumes:
        - name: resctrl
          hostPath:
            path: /sys/fs/resctrl
            type: Directory
        - name: tracing
          hostPath:
            path: /sys/kernel/tracing
