apiVersion: v1
kind: Service
metadata:
  name: graphd
spec:
  selector: {app.kubernetes.io/name: graphd, app.kubernetes.io/component: master}
  ports:
    - {name: grpc, port: 7470, targetPort: grpc}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: graphd
spec:
  # A session lives in one master.
  replicas: 1
  serviceName: graphd
  selector:
    matchLabels: {app.kubernetes.io/name: graphd, app.kubernetes.io/component: master}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graphd, app.kubernetes.io/component: master}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Stopping saves every session.
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        runAsUser: 747
        runAsGroup: 747
        fsGroup: 747
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: graphd
          image: graphd
          args:
            - --credentials=/etc/graphd/credentials
            # The volume's own root belongs to root.
            - --state-dir=/var/lib/graphd/state
            - --workers=graphd-workers:7470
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
            - {name: state, mountPath: /var/lib/graphd}
      volumes:
        - name: credentials
          secret: {secretName: graphd-credentials, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 64Gi}
