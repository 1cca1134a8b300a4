//! Codes about Machines: the reasons for their actions, and warnings about rollouts.

super::codes! {}
