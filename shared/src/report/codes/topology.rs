//! Codes about what a ClusterClass generates.

super::codes! {}
