//! An open change in words: the object, the field, and what would settle it.

use std::collections::BTreeSet;

use capi_check_schema::path::FieldPath;

use super::edit::{Edit, Event, names};
use super::reach::Extent;
use crate::base::kinds::{CLUSTER, CRD, DEPLOYMENT};
use crate::load::diff::Difference;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::codes::scope::CHANGE_NOT_UNDERSTOOD;
use crate::report::{Change, Finding, Owner, Reason};

/// Each Machine repeats them, and the report's updates have them all.
const MOST_CHANGES: usize = 10;

const TRY_IT: &str = "try it on a test Cluster to settle this";

pub(super) struct Doubt {
    pub reason: Reason,
    /// The first open field, or the root.
    pub path: FieldPath,
    /// The parts of a Cluster that its fields are about, when the object is a Cluster.
    pub extents: BTreeSet<Extent>,
}

impl Doubt {
    pub fn of_whole(edit: &Edit) -> Self {
        let Edit { kind, name, .. } = edit;
        let message = match edit.event {
            Event::Removed => format!("no rule covers the deletion of {} {name}; {TRY_IT}", kind.name),
            _ => format!(
                "{} {name} is written, and no rule covers that; if it exists, add it to the state or base to settle this",
                kind.name
            ),
        };
        Self::for_reason(Reason::new(&CHANGE_NOT_UNDERSTOOD, message))
    }

    /// About no field in particular.
    pub fn for_reason(reason: Reason) -> Self {
        Self { reason, path: FieldPath::root(), extents: [Extent::All].into() }
    }

    /// `open` is not empty.
    pub fn of_fields(edit: &Edit, open: &[&Difference]) -> Self {
        let Edit { kind, name, .. } = *edit;
        let unknown = open.iter().find(|field| edit.is_beyond_our_tables(&field.path));
        let path = unknown.unwrap_or(&open[0]).path.clone();
        // Values are masked by what holds them, and a Machine's reasons are taken to be about its Cluster's parts.
        let shows_values = kind.is_cluster_api() && kind != CLUSTER;
        // A key of a Secret or of a generated map may be a secret itself, and only a change's path is masked as one.
        let depth = if edit.object.is_none() {
            2
        } else if kind.group.is_empty() {
            1
        } else {
            usize::MAX
        };
        let field: FieldPath = path.steps().iter().take(depth).cloned().collect();

        let subject = format!("{field} of {} {name}", kind.name);
        let message = if unknown.is_some() {
            format!("{subject} is a field that this capi-check does not know; a newer one may settle this")
        } else if edit.provider_role().is_some() || kind == CRD {
            format!("{subject} changes a provider, which may then replace Machines; see its release notes, or {TRY_IT}")
        } else {
            format!("no rule covers the edit to {subject}; see its provider's documentation, or {TRY_IT}")
        };
        let change = |field: &&Difference| Change {
            cause: edit.resource.as_ref().and_then(|resource| resource.cause_of(&field.path)),
            ..(*field).clone().into()
        };
        let is_image = |field: &Difference| kind == DEPLOYMENT && names(&field.path).last() == Some(&"image");
        let changes = open.iter().filter(|it| shows_values || is_image(it)).take(MOST_CHANGES).map(change).collect();
        let extent = |field: &&Difference| if kind == CLUSTER { extent_in_cluster(&field.path) } else { Extent::All };
        Self {
            reason: Reason { changes, ..Reason::new(&CHANGE_NOT_UNDERSTOOD, message) },
            path,
            extents: open.iter().map(extent).collect(),
        }
    }

    /// For an owner that has no Machine to call unknown.
    pub fn blind_spot(&self, owner: &Owner, cluster: &Object) -> Finding {
        let message = format!("{} {} may lose nodes: {}", owner.kind, owner.name, self.reason.message);
        FieldError::new(&CHANGE_NOT_UNDERSTOOD, FieldPath::of("metadata.name"), message).on(cluster).into_blind_spot()
    }
}

fn extent_in_cluster(path: &FieldPath) -> Extent {
    match names(path)[..] {
        ["spec", "topology", "controlPlane", ..] => Extent::Role(Owner::CONTROL_PLANE.into()),
        ["spec", "topology", "workers", list @ ("machineDeployments" | "machinePools"), name, ..]
            if !name.is_empty() =>
        {
            Extent::Role(format!("{}/{name}", list.trim_end_matches('s')))
        }
        _ => Extent::All,
    }
}
