//! The gate on the hosts that a rollout needs beyond today's.

use super::{Gate, Reading, count};
use crate::report::Report;

impl Report {
    /// `unread` says what of the input was not seen.
    pub(super) fn spare_hosts_gate(&self, limit: usize, unread: &Option<String>) -> Gate {
        let gate = format!("--max-spare-hosts {limit}");
        let Some(totals) = &self.totals else {
            let message = "this report has no timeline; plan and rollout make one".into();
            return Reading { crossed: true, message }.into_gate(gate, &None);
        };
        let needed = totals.spare_hosts.saturating_add(totals.spare_hosts_outside);
        let least = if totals.lower_bound.is_some() { "at least " } else { "" };
        let message = format!("{least}{} at the peak; the limit is {limit}", count(needed, "spare host"));
        let doubt = totals.lower_bound.as_ref().map(|why| format!("no count can pass it: {why}"));
        Reading { crossed: needed > limit, message }.into_gate(gate, &unread.clone().or(doubt))
    }
}
