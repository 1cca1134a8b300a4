# A cluster of one node, with nothing installed.
apiVersion: v1
kind: Node
metadata: {name: only, labels: {pool: infra}}
