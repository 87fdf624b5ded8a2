# Headless: its name resolves to every worker.
apiVersion: v1
kind: Service
metadata:
  name: graphd-workers
spec:
  clusterIP: None
  # The master judges them itself, and a worker that left the name could lose its task.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: graphd, app.kubernetes.io/component: worker}
  ports:
    - {name: grpc, port: 7470, targetPort: grpc}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: graphd-worker
spec:
  replicas: 2
  serviceName: graphd-workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: graphd, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graphd, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 747
        runAsGroup: 747
        fsGroup: 747
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: graphd
          image: graphd
          args:
            - --worker
            - --credentials=/etc/graphd/credentials
          ports:
            - {name: grpc, containerPort: 7470}
          # These call grpc.health.v1 over TLS, which the kubelet's own gRPC probe cannot.
          startupProbe:
            {exec: {command: [graphctl, health]}, timeoutSeconds: 5, periodSeconds: 1, failureThreshold: 600}
          readinessProbe: {exec: {command: [graphctl, health]}, timeoutSeconds: 5, periodSeconds: 5}
          livenessProbe: {exec: {command: [graphctl, health]}, timeoutSeconds: 10, failureThreshold: 6}
          # The daemon takes its threads and its memory limit from these.
          resources:
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /etc/graphd/credentials, readOnly: true}
      volumes:
        - name: credentials
          secret:
            secretName: graphd-credentials
            defaultMode: 0440
            # Not the tenants' tokens.
            items:
              - {key: ca.pem, path: ca.pem}
              - {key: cert.pem, path: cert.pem}
              - {key: key.pem, path: key.pem}
