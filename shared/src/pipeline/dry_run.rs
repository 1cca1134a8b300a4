//! What is said of the dry runs themselves is said once, however many objects it holds for.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::Finding;
use crate::report::codes::dry_run::{DRY_RUN_FAILED, DRY_RUN_INCONCLUSIVE, DRY_RUN_WARNING};

pub(super) fn gather_remarks(findings: &mut Vec<Finding>) {
    let codes = [DRY_RUN_FAILED.name, DRY_RUN_INCONCLUSIVE.name, DRY_RUN_WARNING.name];
    let mut alike: BTreeMap<_, (Finding, BTreeSet<_>)> = BTreeMap::new();
    for remark in findings.extract_if(.., |finding| codes.contains(&&*finding.code)) {
        let place = (remark.object.clone(), remark.path.clone());
        alike.entry(remark.message.clone()).or_insert((remark, BTreeSet::new())).1.insert(place);
    }
    for (mut first, places) in alike.into_values() {
        if places.len() > 1 {
            first.message += &format!(" (and so for {} more)", places.len() - 1);
        }
        findings.push(first);
    }
}
