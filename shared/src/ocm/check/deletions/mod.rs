//! What goes with the parts of Open Cluster Management that a change deletes.

mod operators;
mod resources;
mod surroundings;

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::Change;
use super::context::Tenants;
use crate::base::error::Error;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm::types::OcmRole;
use crate::report::{Code, Report};

pub(super) fn check(change: &Change, tenants: &Tenants, report: &mut Report) -> Result<(), Error> {
    for role in OcmRole::ALL {
        resources::check(role, change, tenants, report)?;
        operators::check(role, change, report);
    }
    surroundings::check(change.view, report);
    Ok(())
}

/// The resources that a rename leaves behind: the files lack them, and have a new one of their kind.
pub(crate) fn renamed(base: &[Arc<Object>], files: &[Arc<Object>]) -> Vec<Arc<Object>> {
    let only_in = |these: &[Arc<Object>], those: &[Arc<Object>], role| -> Vec<_> {
        let has_role = |it: &&Arc<Object>| OcmRole::of(it) == Some(role);
        let others: BTreeSet<_> = those.iter().filter(has_role).map(|it| it.name()).collect();
        these.iter().filter(has_role).filter(|it| !others.contains(it.name())).cloned().collect()
    };
    let gaining = OcmRole::ALL.into_iter().filter(|role| !only_in(files, base, *role).is_empty());
    gaining.flat_map(|role| only_in(base, files, role)).collect()
}

fn issue(code: &'static Code, message: String) -> FieldError {
    FieldError::new(code, FieldPath::of("metadata.name"), message)
}
