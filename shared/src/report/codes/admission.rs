//! Codes about what the API server and the webhooks refuse.

super::codes! {}
