# Two senders and two helpers that follow a published table, without root. The image is the one that Dockerfile builds.
# Each operator applies only their own half, on their own cluster, behind an ingress that ends TLS and passes WebSockets.
#
#   kubectl create secret generic helix-ot-sender --from-file=secret --from-file=table-keys.json --from-file=redis-url
#   kubectl apply -f kubernetes.yaml -l role=sender
#
#   kubectl create secret generic helix-ot-helper --from-file=secret
#   kubectl apply -f kubernetes.yaml -l role=helper
#
# First change the image, the memory, "follow", "publisher-key", and "trust-proxy", which is the ingress's range.
# Once a changed secret has reached the pods, have each read it: kubectl exec POD -- sh -c 'kill -HUP 1'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helix-ot-sender
  labels: { app: helix-ot, role: sender }
data:
  sender.json: |
    {
      "host": "0.0.0.0",
      "port": 7410,
      "trust-proxy": ["10.0.0.0/8"],
      "follow": "https://tables.example/words",
      "publisher-key": "WHAT-PUBLISH-PRINTED",
      "secret-file": "secrets/secret",
      "table-key": "secrets/table-keys.json",
      "quota": 3000,
      "quota-period": "1d",
      "redis-url-file": "secrets/redis-url",
      "cache": "cache"
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helix-ot-sender
  labels: { app: helix-ot, role: sender }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: helix-ot, role: sender }
  template:
    metadata:
      labels: { app: helix-ot, role: sender }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: sender
          image: registry.example/helix-ot:0.2.0
          args: [sender, --config, config/sender.json]
          ports:
            - { name: http, containerPort: 7410 }
          # The port opens once the table has been downloaded, which may take ten minutes.
          startupProbe:
            httpGet: { path: /-/health, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /-/health, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /-/ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          # The ingress needs a moment to stop sending new links here.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/helix-ot/config, readOnly: true }
            - { name: secrets, mountPath: /etc/helix-ot/secrets, readOnly: true }
            - { name: cache, mountPath: /etc/helix-ot/cache }
      volumes:
        - { name: config, configMap: { name: helix-ot-sender } }
        - { name: secrets, secret: { secretName: helix-ot-sender, defaultMode: 288 } } # 0440
        - { name: cache, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: helix-ot-sender
  labels: { app: helix-ot, role: sender }
spec:
  selector: { app: helix-ot, role: sender }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: helix-ot-sender
  labels: { app: helix-ot, role: sender }
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: helix-ot, role: sender }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helix-ot-helper
  labels: { app: helix-ot, role: helper }
data:
  helper.json: |
    {
      "host": "0.0.0.0",
      "port": 7411,
      "trust-proxy": ["10.0.0.0/8"],
      "follow": "https://tables.example/words",
      "publisher-key": "WHAT-PUBLISH-PRINTED",
      "secret-file": "secrets/secret",
      "cache": "cache"
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helix-ot-helper
  labels: { app: helix-ot, role: helper }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: helix-ot, role: helper }
  template:
    metadata:
      labels: { app: helix-ot, role: helper }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: helper
          image: registry.example/helix-ot:0.2.0
          args: [helper, --config, config/helper.json]
          ports:
            - { name: http, containerPort: 7411 }
          # The port opens once the table has been downloaded, which may take ten minutes.
          startupProbe:
            httpGet: { path: /-/health, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /-/health, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /-/ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          # The ingress needs a moment to stop sending new links here.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/helix-ot/config, readOnly: true }
            - { name: secrets, mountPath: /etc/helix-ot/secrets, readOnly: true }
            - { name: cache, mountPath: /etc/helix-ot/cache }
      volumes:
        - { name: config, configMap: { name: helix-ot-helper } }
        - { name: secrets, secret: { secretName: helix-ot-helper, defaultMode: 288 } } # 0440
        - { name: cache, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: helix-ot-helper
  labels: { app: helix-ot, role: helper }
spec:
  selector: { app: helix-ot, role: helper }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: helix-ot-helper
  labels: { app: helix-ot, role: helper }
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: helix-ot, role: helper }
