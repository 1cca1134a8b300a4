//! Which tool applies each rendered object. The core reads that tool's settings from the manifests.

use std::collections::BTreeMap;

use capi_check::gitops::ApplierKind;
use capi_check::report::ObjectRef;
use capi_check::{Applier, Delivery};

use super::part::{Maker, Part};
use super::side::Side;

pub(super) fn of(new: &Side, base: Option<&Side>) -> Vec<Delivery> {
    let mut deliveries = BTreeMap::new();
    let sides = [(new, false)].into_iter().chain(base.map(|base| (base, true)));
    for (part, is_past) in sides.flat_map(|(side, is_past)| side.parts().map(move |part| (part, is_past))) {
        let Some((applier, by)) = applier_of(part) else { continue };
        let delivery = deliveries.entry((applier, by.clone())).or_insert_with(|| Delivery::new(applier, by));
        let objects = if is_past { &mut delivery.past_objects } else { &mut delivery.objects };
        objects.extend(part.objects().map(|(_, object)| object.reference()));
    }
    deliveries.into_values().collect()
}

/// The tool, and the object that has its settings.
fn applier_of(part: &Part) -> Option<(Applier, Option<ObjectRef>)> {
    let Some(by) = &part.applied_by else {
        return matches!(part.maker, Maker::Helm { .. }).then_some((Applier::Helm, None));
    };
    let applier = match ApplierKind::of(by)? {
        ApplierKind::Kustomization => Applier::Flux,
        ApplierKind::HelmRelease => Applier::Helm,
        ApplierKind::Application | ApplierKind::Generator => Applier::Argocd,
    };
    Some((applier, Some(by.reference())))
}
