//! Says which changes reach no Machine, once for each reason however many objects share it.

use std::collections::{BTreeMap, BTreeSet};

use capi_check_schema::path::FieldPath;

use super::claims::Tally;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::Finding;
use crate::report::codes::rollout::EDIT_REACHES_NO_MACHINE;
use crate::report::codes::scope::HARMLESS_CHANGE;

#[derive(Default)]
pub(super) struct Remarks<'a> {
    warnings: Vec<Finding>,
    /// By why they are harmless.
    harmless: BTreeMap<&'static str, Vec<(&'a Object, FieldPath)>>,
}

impl<'a> Remarks<'a> {
    pub fn add(&mut self, object: &'a Object, tally: Tally) {
        if let Some((path, why)) = tally.note() {
            self.harmless.entry(why).or_default().push((object, path.clone()));
        }
        for (path, why) in tally.misleading {
            self.warnings.push(FieldError::new(&EDIT_REACHES_NO_MACHINE, path, why).on(object));
        }
    }

    pub fn findings(&self, others: &[Finding]) -> Vec<Finding> {
        let warned = others.iter().filter(|finding| finding.code == EDIT_REACHES_NO_MACHINE.name);
        let warned: BTreeSet<_> = warned.filter_map(|finding| finding.object.as_ref()).collect();
        let mut findings = self.warnings.clone();
        for (why, objects) in &self.harmless {
            let mut untold = objects.iter().filter(|(object, _)| !warned.contains(&object.reference()));
            let Some((first, path)) = untold.next() else { continue };
            let others = match untold.count() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let message = format!("the change to {} {}{others} removes no Machine: {why}", first.kind(), first.name());
            // What an object of another project holds is none of a report's business, nor is its text.
            findings.push(if first.group_kind().is_cluster_api() {
                FieldError::new(&HARMLESS_CHANGE, path.clone(), message).on(first)
            } else {
                Finding { object: Some(first.reference()), ..Finding::new(&HARMLESS_CHANGE, message) }
            });
        }
        findings
    }
}
