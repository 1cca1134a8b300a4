# A Secret, its copy in another namespace, and a stranger.
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: registry}
stringData: {token: not-a-real-token}
---
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: agents, annotations: {capi-check/copy-of: registry/pull}}
stringData: {token: an-older-token}
---
apiVersion: v1
kind: Secret
metadata: {name: mirror-pull, namespace: agents}
stringData: {token: another-token}
