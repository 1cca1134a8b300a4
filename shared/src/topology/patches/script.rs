//! What extensions have answered for one Cluster, for its patches to be run with.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use crate::load::diff::Difference;
use crate::load::model::Patch;

/// For each of the class's first external patches, by the role of each template.
#[derive(Default)]
pub(in crate::topology) struct Script(pub Vec<HashMap<String, Patched>>);

/// One template after one external patch.
pub(in crate::topology) struct Patched {
    pub document: Value,
    /// The single values that the patch changed.
    pub writes: Rc<[Difference]>,
}

/// An external patch that has been run on one template.
pub(in crate::topology) struct Answered<'r> {
    pub patch: &'r Patch,
    /// All that its extension was given for this template.
    pub given: Value,
    pub writes: Rc<[Difference]>,
}
