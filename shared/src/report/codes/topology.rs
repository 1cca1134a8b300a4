//! Codes about what the topology controller does with a class and a Cluster.

super::codes! {}
