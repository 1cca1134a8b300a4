//! Codes about variables and schemas.

super::codes! {}
