# One exporter on each node. Build the image from the Containerfile, and put its name below.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pmustat
  labels:
    app.kubernetes.io/name: pmustat
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmustat
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pmustat
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9768"
    spec:
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
          effect: NoSchedule
      containers:
        - name: pmustat
          image: pmustat:0.1.0
          args: ["--listen", ":9768", "--host-root", "/host"]
          ports:
            - name: metrics
              containerPort: 9768
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: [ALL]
              # Add SYS_ADMIN where kernel.perf_event_paranoid is above 2.
              add: [PERFMON, BPF]
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 256Mi
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          volumeMounts:
            - name: cgroup
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            # The names of the files in these two are the names of pods and containers.
            - name: pods
              mountPath: /host/var/log/pods
              readOnly: true
            - name: containers
              mountPath: /host/var/log/containers
              readOnly: true
      volumes:
        - name: cgroup
          hostPath:
            path: /sys/fs/cgroup
            type: Directory
        - name: pods
          hostPath:
            path: /var/log/pods
            type: Directory
        - name: containers
          hostPath:
            path: /var/log/containers
            type: Directory
