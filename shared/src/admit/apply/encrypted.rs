//! No write is refused for a value that we cannot read.

use capi_check_schema::path::{FieldPath, Lookup};

use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, Kind};
use crate::load::field_error::FieldError;
use crate::load::sops;
use crate::report::codes::input::ENCRYPTED_VALUE;
use crate::report::codes::variables::NOT_CHECKED;

/// A complaint about an encrypted value, or about an edit that may be none, becomes a note.
pub(super) fn excused(
    issue: FieldError,
    manifest: &Lookup,
    stored: &Lookup,
    old: Option<&Lookup>,
    is_an_edit: bool,
) -> FieldError {
    if !issue.is_error() && *issue.code != NOT_CHECKED {
        return issue;
    }
    let is_hidden = [manifest, stored].into_iter().filter_map(|it| it.get(&issue.path)).any(sops::is_hidden);
    let versions = old.and_then(|old| old.get(&issue.path)).zip(stored.get(&issue.path));
    if !is_hidden && !versions.is_some_and(|(old, new)| sops::may_be_equal(old, new)) {
        return issue;
    }
    // What a topology cannot take for free text, it computes with.
    let kind = Kind::of_object(manifest.root);
    let is_topology =
        kind == CLUSTER_CLASS || (kind == CLUSTER && issue.path.starts_with(&FieldPath::of("spec.topology")));
    let is_blind_spot = is_an_edit && is_topology && issue.is_error();
    let message = "this is encrypted, so whether it is admitted was not checked";
    FieldError { is_blind_spot, ..FieldError::new(&ENCRYPTED_VALUE, issue.path, message) }
}
