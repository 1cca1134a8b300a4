apiVersion: apps/v1
kind: Deployment
metadata:
  name: capi-check
spec:
  replicas: 1
  template:
    spec:
      serviceAccountName: capi-check
      # A request in progress may take twice --timeout.
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: server
        image: capi-check-server
        args:
        - --live
        - --listen=0.0.0.0:8443
        - --tls-cert=/tls/tls.crt
        - --tls-key=/tls/tls.key
        - --max-concurrent=2
        ports:
        - {name: https, containerPort: 8443}
        livenessProbe:
          httpGet: {path: /healthz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 2Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: capi-check-tls}
