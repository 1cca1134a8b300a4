//! The control plane and the template of its Machines.

use capi_check_go::format_duration;
use capi_check_schema::path::FieldPath;

use super::from_template::merge_into;
use super::settings::{Entries, Entry, Section, Setting};
use super::{Desired, Generator};
use crate::base::json::Json;
use crate::base::kinds::{KUBEADM_CONTROL_PLANE, Kind};
use crate::base::release::Behaviour;
use crate::load::api::convert::ApiVersion;
use crate::topology::failure::Failure;
use crate::topology::inputs::Place;
use crate::topology::role::Part;

const OF_V1BETA1: [Setting; 5] = [
    ("replicas", "spec.replicas"),
    ("readinessGates", "spec.machineTemplate.readinessGates"),
    ("nodeDrainTimeout", "spec.machineTemplate.nodeDrainTimeout"),
    ("nodeVolumeDetachTimeout", "spec.machineTemplate.nodeVolumeDetachTimeout"),
    ("nodeDeletionTimeout", "spec.machineTemplate.nodeDeletionTimeout"),
];

const OF_V1BETA2: [Setting; 7] = [
    ("replicas", "spec.replicas"),
    ("rollout.after", "spec.rollout.after"),
    ("readinessGates", "spec.machineTemplate.spec.readinessGates"),
    ("taints", "spec.machineTemplate.spec.taints"),
    ("deletion.nodeDrainTimeoutSeconds", "spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds"),
    ("deletion.nodeVolumeDetachTimeoutSeconds", "spec.machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds"),
    ("deletion.nodeDeletionTimeoutSeconds", "spec.machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds"),
];

/// For a control plane that keeps the v1beta1 contract under a controller that works on v1beta2.
const ACROSS_CONTRACTS: [Setting; 3] = [
    ("replicas", "spec.replicas"),
    ("rollout.after", "spec.rollout.after"),
    ("readinessGates", "spec.machineTemplate.readinessGates"),
];

const TIMEOUTS_ACROSS_CONTRACTS: [Setting; 3] = [
    ("deletion.nodeDrainTimeoutSeconds", "spec.machineTemplate.nodeDrainTimeout"),
    ("deletion.nodeVolumeDetachTimeoutSeconds", "spec.machineTemplate.nodeVolumeDetachTimeout"),
    ("deletion.nodeDeletionTimeoutSeconds", "spec.machineTemplate.nodeDeletionTimeout"),
];

const NANOSECONDS: i64 = 1_000_000_000;

impl<'r> Generator<'r, '_> {
    pub(super) fn control_plane(self) -> Result<Vec<Desired<'r>>, Failure> {
        let class = &self.inputs.blueprint.class().control_plane;
        let entries = self.control_plane_entries();
        let mut plane = self.object_from(&class.template, Part::Owner, self.owner_name(class.naming.as_ref())?)?;
        let machines =
            class.machine_infrastructure.as_ref().map(|it| self.child_from(it, Part::Infrastructure)).transpose()?;

        let holders =
            if machines.is_some() { &["metadata", "spec.machineTemplate.metadata"][..] } else { &["metadata"] };
        for section in Section::ALL {
            let mut merged = entries.merged(section, holders, &mut plane);
            if section == Section::Labels {
                merged.extend(self.own_labels());
            }
            for holder in holders {
                merge_into(&mut plane.value, &format!("{holder}.{}", section.field()), &merged);
            }
        }

        let keeps_v1beta2 = self.contract_of(&plane) == ApiVersion::V1Beta2;
        if let Some((machines, reference)) = machines.as_ref().zip(class.machine_infrastructure.as_ref()) {
            let field =
                Part::Infrastructure.reference_fields(Kind::of_object(&plane.value))[usize::from(!keeps_v1beta2)];
            plane.set(field, self.reference_to(&machines.value, keeps_v1beta2), Place::Class(reference.path.clone()));
        }
        match (self.is_v1beta2(), keeps_v1beta2) {
            (false, _) => entries.pass(&OF_V1BETA1, &mut plane),
            (true, true) => entries.pass(&OF_V1BETA2, &mut plane),
            (true, false) => {
                entries.pass(ACROSS_CONTRACTS.iter().chain(&TIMEOUTS_ACROSS_CONTRACTS), &mut plane);
                let taints = match self.release().has(Behaviour::TaintsFollowContract) {
                    true => "spec.machineTemplate.taints",
                    false => "spec.machineTemplate.spec.taints",
                };
                entries.pass(&[("taints", taints)], &mut plane);
                for (_, field) in TIMEOUTS_ACROSS_CONTRACTS {
                    if let Some(seconds) = plane.value.at(field).as_i64() {
                        plane.value.set_at(field, format_duration(seconds.saturating_mul(NANOSECONDS)).into());
                    }
                }
            }
        }
        self.set_version("spec.version", &mut plane);
        Ok(machines.into_iter().chain([plane]).collect())
    }

    pub(super) fn control_plane_entries(self) -> Entries<'r> {
        let (topology, class) =
            (&self.inputs.cluster.topology.control_plane, &self.inputs.blueprint.class().control_plane);
        Entries {
            topology: Entry { raw: &topology.raw, path: &topology.path, metadata: &topology.metadata },
            class: Entry { raw: &class.raw, path: &class.path, metadata: &class.metadata },
        }
    }

    /// The contract that decides the control plane's layout: from its CRD, the current object, or its API version.
    fn contract_of(self, plane: &Desired) -> ApiVersion {
        let api_version = plane.value.str_at("apiVersion");
        let kind = Kind::of(api_version, plane.value.str_at("kind"));
        let by_version = ApiVersion::of(api_version).unwrap_or(ApiVersion::V1Beta1);
        if !self.is_v1beta2() {
            return ApiVersion::V1Beta1;
        }
        if kind == KUBEADM_CONTROL_PLANE {
            return by_version;
        }
        let crds = self.states.crds;
        let is_preferred = || crds.preferred_api_version(kind).as_deref() == Some(api_version);
        let by_crd = crds.contract(kind).map(|newest| if is_preferred() { newest } else { ApiVersion::V1Beta1 });
        let by_layout = || {
            let current = self
                .existing
                .map(|it| &it.owner.resource.value)
                .filter(|current| current["apiVersion"] == api_version)?;
            let has = |field| FieldPath::of(field).get(current).is_some();
            let old = has("spec.machineTemplate.infrastructureRef").then_some(ApiVersion::V1Beta1);
            has("spec.machineTemplate.spec").then_some(ApiVersion::V1Beta2).or(old)
        };
        by_crd.or_else(by_layout).unwrap_or(by_version)
    }
}
