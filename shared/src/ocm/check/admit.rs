//! A manifest through `kubectl apply` and the CRD, to the resource that the operator sees.

use std::slice;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::operator::Operators;
use crate::admit::apply;
use crate::admit::apply::Mode;
use crate::load::api::crds::Crds;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::ocm::resource::OcmObject;
use crate::ocm::spec::{OcmSpec, stand_in};
use crate::ocm::view::{Seen, View, unreadable};
use crate::report::codes::apply::KIND_NOT_SERVED;
use crate::report::{OperatorResource, Report};

/// The resource before and after. `copies` are its manifests, or the stored object if it has none.
/// `None` when it is refused or cannot be read.
pub(super) fn admit<S: OcmSpec>(
    copies: &[Arc<Object>],
    operators: &Operators,
    view: &View,
    mode: &Mode,
    report: &mut Report,
) -> Option<(Option<OcmObject<S>>, OcmObject<S>)> {
    let (of, manifest) = (S::ROLE.of_type(), copies.first()?);
    let crd = match view.after(&of.crd()) {
        Seen::Found(crd) => crd.clone(),
        Seen::Absent if view.is_live() => {
            let message = format!("the cluster has no CRD for {}", of.kind);
            let issue = FieldError::new(&KIND_NOT_SERVED, FieldPath::of("kind"), message);
            report.findings.push(issue.help("install the OCM operator first").on(manifest));
            report.admitted = false;
            return None;
        }
        _ => stand_in::<S>(operators.new.version.rules),
    };
    let crds = Crds::new(&State::new([crd]));
    let nothing = State::default();
    let installation = Installation::detect(&nothing, &nothing, None);

    let address = of.at("", manifest.name());
    let (before, is_from_base) = match view.stored(&address) {
        Seen::Found(old) if view.is_in_base(old) => {
            (apply::assume(slice::from_ref(old), &nothing, &installation, &crds), true)
        }
        Seen::Found(old) => (State::new([old.clone()]), false),
        Seen::Absent => (nothing, false),
        Seen::Unreadable(cause) => {
            report.findings.push(unreadable(&address, cause));
            return None;
        }
    };
    let (before, after) = if view.manifest(&address).is_none() {
        let stored = before.all().first().cloned();
        (stored.clone(), stored)
    } else {
        let applied = apply::all(copies, &before, &installation, &crds, mode);
        report.findings.extend(applied.findings);
        let write = applied.writes.first()?;
        (write.before.clone(), write.after.as_ref().map(|after| view.as_applied(after)))
    };
    report.admitted &= after.is_some();

    let resource = |stored: &Object, object: &Arc<Object>, release, is_from_base| {
        let mut value = stored.parse();
        if let Some(schema) = crds.schema(of.api_version, of.kind) {
            schema.apply_defaults(&mut value);
        }
        OcmObject::read(&value, object.clone(), release, is_from_base)
    };
    let old = before.as_ref().map(|old| resource(old, old, operators.old.version.rules, is_from_base));
    let new = resource(after.as_ref()?, manifest, operators.new.version.rules, false);
    let object = manifest.reference();
    report.operator_resources.push(OperatorResource { object, values: Vec::new(), feature_gates: Vec::new() });
    Some((old, new))
}
