//! The names of generated objects. Where the controller draws five random characters, ours start with `xx`.

use capi_check_go::template::{Dialect, Template};
use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use super::Generator;
use crate::load::field_error::FieldError;
use crate::load::model::{Naming, Reference};
use crate::report::codes::topology::PATCH_FAILED;
use crate::topology::failure::Failure;
use crate::topology::role::{Group, Part, worker_key};

const MAX_NAME_BYTES: usize = 63;

impl Generator<'_, '_> {
    pub(super) fn owner_name(self, naming: Option<&Naming>) -> Result<String, Failure> {
        let field = match self.group {
            Group::InfrastructureCluster => "infrastructureRef",
            Group::ControlPlane => "controlPlaneRef",
            Group::Worker(..) => "",
        };
        let referenced = || Some(Reference::read(&self.inputs.cluster.value["spec"][field])?.name);
        if let Some(name) = self.existing.map(|existing| existing.owner.name().to_owned()).or_else(referenced) {
            return Ok(name);
        }
        let cluster = self.inputs.cluster.name();
        let Some(naming) = naming.filter(|naming| !naming.template.is_empty()) else {
            return Ok(default_name(cluster, self.group, Part::Owner, ""));
        };
        let random = placeholder(cluster, self.group, Part::Owner, "");
        let mut data = Map::from_iter([("cluster".into(), json!({"name": cluster})), ("random".into(), json!(random))]);
        if let Group::Worker(kind, name) = self.group {
            data.insert(worker_key(kind).into(), json!({"topologyName": name}));
        }
        match Template::parse(&naming.template, Dialect::Naming).and_then(|template| template.render(&data)) {
            Ok(rendered) => Ok(cut(rendered.text, &random)),
            Err(error) => {
                let issue =
                    FieldError::new(&PATCH_FAILED, naming.path.clone(), format!("the naming template fails: {error}"));
                Err(Failure::in_class(issue, Vec::new()))
            }
        }
    }

    pub(super) fn child_name(self, part: Part) -> String {
        let current = self.existing.and_then(|existing| existing.reference(part));
        current.map_or_else(
            || default_name(self.inputs.cluster.name(), self.group, part, ""),
            |reference| reference.name.clone(),
        )
    }
}

/// The name of the copy that takes the place of the template `current`.
pub(in crate::topology) fn rotated_name(cluster: &str, group: Group, part: Part, current: &str) -> String {
    default_name(cluster, group, part, current)
}

fn default_name(cluster: &str, group: Group, part: Part, predecessor: &str) -> String {
    let random = placeholder(cluster, group, part, predecessor);
    match group {
        Group::Worker(_, worker) => cut(format!("{cluster}-{worker}-{random}"), &random),
        _ => cut(format!("{cluster}-{random}"), &random),
    }
}

/// The same for one object on every run, and different between objects whose names are otherwise the same.
fn placeholder(cluster: &str, group: Group, part: Part, predecessor: &str) -> String {
    let digest = Sha256::digest(format!("{cluster} {}", group.role(part)));
    let mark = if predecessor.is_empty() { "xx" } else { "yy" };
    format!("{mark}{}", &data_encoding::BASE32_DNSSEC.encode(&digest)[..3])
}

fn cut(name: String, random: &str) -> String {
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    format!("{}{random}", &name[..name.floor_char_boundary(MAX_NAME_BYTES - random.len())])
}
