//! MachineDeployments and MachinePools, with their bootstrap and infrastructure objects.

use capi_check_schema::path::FieldPath;
use serde_json::json;

use super::from_template::merge_into;
use super::settings::{Entries, Entry, Section, Setting};
use super::{Desired, Generator};
use crate::base::json::Json;
use crate::base::kinds::CORE_GROUP;
use crate::base::labels;
use crate::load::api::convert::ApiVersion;
use crate::load::field_error::FieldError;
use crate::load::model::{WorkerClass, WorkerKind};
use crate::report::codes::topology::RECONCILE_FAILS;
use crate::topology::failure::Failure;
use crate::topology::inputs::Place;
use crate::topology::role::Part;

/// The schemas of the two kinds' entries keep each from having the other's fields.
const OF_V1BETA1: [Setting; 9] = [
    ("replicas", "spec.replicas"),
    ("minReadySeconds", "spec.minReadySeconds"),
    ("strategy", "spec.strategy"),
    ("failureDomains", "spec.failureDomains"),
    ("failureDomain", "spec.template.spec.failureDomain"),
    ("readinessGates", "spec.template.spec.readinessGates"),
    ("nodeDrainTimeout", "spec.template.spec.nodeDrainTimeout"),
    ("nodeVolumeDetachTimeout", "spec.template.spec.nodeVolumeDetachTimeout"),
    ("nodeDeletionTimeout", "spec.template.spec.nodeDeletionTimeout"),
];

const OF_V1BETA2: [Setting; 12] = [
    ("replicas", "spec.replicas"),
    ("rollout", "spec.rollout"),
    ("healthCheck.remediation.maxInFlight", "spec.remediation.maxInFlight"),
    ("deletion.order", "spec.deletion.order"),
    ("failureDomains", "spec.failureDomains"),
    ("failureDomain", "spec.template.spec.failureDomain"),
    ("minReadySeconds", "spec.template.spec.minReadySeconds"),
    ("readinessGates", "spec.template.spec.readinessGates"),
    ("taints", "spec.template.spec.taints"),
    ("deletion.nodeDrainTimeoutSeconds", "spec.template.spec.deletion.nodeDrainTimeoutSeconds"),
    ("deletion.nodeVolumeDetachTimeoutSeconds", "spec.template.spec.deletion.nodeVolumeDetachTimeoutSeconds"),
    ("deletion.nodeDeletionTimeoutSeconds", "spec.template.spec.deletion.nodeDeletionTimeoutSeconds"),
];

const METADATA_HOLDERS: [&str; 2] = ["metadata", "spec.template.metadata"];

impl<'r> Generator<'r, '_> {
    pub(super) fn worker(self, kind: WorkerKind) -> Result<Vec<Desired<'r>>, Failure> {
        let (entries, class) = self.worker_entries(kind)?;
        let cluster = &self.inputs.cluster.object;
        let mut owner = Desired::new(
            Part::Owner,
            json!({
                "apiVersion": self.core_api_version(),
                "kind": kind.kind().name,
                "metadata": {"name": self.owner_name(class.naming.as_ref())?, "namespace": cluster.namespace()},
                "spec": {"clusterName": cluster.name(), "template": {"spec": {"clusterName": cluster.name()}}},
            }),
        );
        self.set_version("spec.template.spec.version", &mut owner);
        entries.pass(if self.is_v1beta2() { &OF_V1BETA2[..] } else { &OF_V1BETA1 }, &mut owner);
        for section in Section::ALL {
            let mut merged = entries.merged(section, &METADATA_HOLDERS, &mut owner);
            match section {
                Section::Labels => merged.extend(self.own_labels()),
                Section::Annotations => {
                    merged.retain(|key, _| ![labels::DEFER_UPGRADE, labels::HOLD_UPGRADE].contains(&&**key))
                }
            }
            for holder in METADATA_HOLDERS {
                merge_into(&mut owner.value, &format!("{holder}.{}", section.field()), &merged);
            }
        }
        if kind == WorkerKind::Deployment {
            owner.value.set_at("spec.selector.matchLabels", json!(self.own_labels()));
        }

        let mut objects = Vec::new();
        for (part, reference) in [(Part::Bootstrap, &class.bootstrap), (Part::Infrastructure, &class.infrastructure)] {
            let child = self.child_from(reference, part)?;
            let link = self.reference_to(&child.value, self.is_v1beta2());
            owner.set(part.reference_fields(kind.kind())[0], link, Place::Class(reference.path.clone()));
            objects.push(child);
        }
        objects.push(owner);
        Ok(objects)
    }

    pub(super) fn worker_entries(self, kind: WorkerKind) -> Result<(Entries<'r>, &'r WorkerClass), Failure> {
        let worker = self.inputs.cluster.worker(self.group);
        let class = worker.and_then(|worker| self.inputs.blueprint.class().worker(kind, &worker.class));
        let Some((worker, class)) = worker.zip(class) else {
            let path = worker.map_or_else(|| FieldPath::of("spec.topology"), |worker| worker.path.field("class"));
            let message = format!("the class has no worker class for {}", self.group);
            return Err(Failure::InCluster(FieldError::new(&RECONCILE_FAILS, path, message).into()));
        };
        let entries = Entries {
            topology: Entry { raw: &worker.raw, path: &worker.path, metadata: &worker.metadata },
            class: Entry { raw: &class.raw, path: &class.path, metadata: &class.metadata },
        };
        Ok((entries, class))
    }

    pub(super) fn core_api_version(self) -> String {
        format!("{CORE_GROUP}/{}", ApiVersion::stored_by(self.states.installation.core).as_str())
    }
}
