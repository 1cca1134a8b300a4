cluster: shop
replicas: 2
version: v1.33.1
instanceType: m6i.large
