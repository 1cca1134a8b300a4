//! A class with its templates, read and compiled once for all its Clusters.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use capi_check_go::template::{Dialect, Libraries, Template, TemplateError};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::class_extensions::ClassExtensions;
use crate::admit::variables::INLINE;
use crate::admit::webhooks::{ClassEntry, Context};
use crate::base::json::Json;
use crate::base::labels;
use crate::base::release::{Behaviour, Release};
use crate::load::api::convert::{self, ApiVersion};
use crate::load::before_after::BeforeAfter;
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{Class, Patch, Target, TemplateRef, Variable, WorkerKind};
use crate::load::state::State;

pub(super) struct Blueprint {
    /// As the state has it.
    pub object: Arc<Object>,
    /// In the controller's API version.
    pub stored: Arc<Object>,
    pub entry: Arc<ClassEntry>,
    /// The release whose controller works with it.
    pub release: Release,
    /// Whether its controller leaves it alone.
    pub is_paused: bool,
    /// Whether its spec is newer than its status. No Cluster reconciles until the class's controller catches up.
    pub is_ahead: bool,
    /// The templates that the input lacks.
    pub missing: Vec<TemplateRef>,
    pub extensions: ClassExtensions,
    slots: Vec<Slot>,
    /// Of `spec.variables`, which each Cluster compares.
    variables_digest: [u8; 32],
    /// By their text.
    go_templates: HashMap<String, OnceLock<Result<Template, TemplateError>>>,
}

/// What the class holds for one [`Target`].
struct Slot {
    target: SlotKey,
    templates: Vec<ClassTemplate>,
    /// Everything in the class that bears on the target's objects. Equal digests give equal objects.
    digest: [u8; 32],
}

struct Digests {
    variables: [u8; 32],
    patches: Vec<[u8; 32]>,
}

#[derive(PartialEq)]
enum SlotKey {
    InfrastructureCluster,
    ControlPlane,
    Worker(WorkerKind, String),
}

pub(super) struct ClassTemplate {
    pub reference: TemplateRef,
    pub object: Arc<Object>,
    /// In the API version of the reference, with no metadata but labels and annotations.
    pub value: Value,
    /// True when the state has it in another API version, which only its provider can convert.
    pub is_unconverted: bool,
    /// All but its spec as an extension gets it, once one is asked.
    pub frame: OnceLock<Value>,
}

impl Blueprint {
    pub fn new(
        states: BeforeAfter,
        state: &State,
        admission: &Context,
        object: &Arc<Object>,
    ) -> Result<Self, FieldError> {
        let stored = states.stored_form(object);
        let converted = stored.value();
        let entry = admission.class(&stored)?;
        let class = &entry.class;

        let digests = states.installation.compiled.of(&stored, None, || Digests::of(converted));
        let mut missing = Vec::new();
        let mut slot = |target: Target, raw: &Value, references: &[Option<&TemplateRef>]| {
            let is_missing = |it: &&TemplateRef| {
                !it.name.is_empty() && state.get(it.group_kind(), &it.namespace, &it.name).is_none()
            };
            missing.extend(references.iter().flatten().copied().filter(is_missing).cloned());
            let read = |reference: &&TemplateRef| ClassTemplate::read(states, state, reference);
            let templates: Vec<_> = references.iter().flatten().filter_map(read).collect();
            let reaches = |patch: &&Patch| {
                patch.external.is_some() || references.iter().flatten().any(|it| patch.selects(it, target))
            };
            let contents: Vec<_> = templates.iter().map(|template| &template.value).collect();
            let mut digest = Sha256::new().chain_update(digest_of((&class.namespace, &class.name, raw, contents)));
            digest.update(digests.variables);
            let patches = class.patches.iter().zip(&digests.patches).filter(|(patch, _)| reaches(patch));
            patches.for_each(|(_, of_patch)| digest.update(of_patch));
            Slot { target: target.into(), templates, digest: digest.finalize().into() }
        };
        let infrastructure =
            json!([converted.at("spec.infrastructure"), converted.at("spec.infrastructureNamingStrategy")]);
        let plane = &class.control_plane;
        let mut slots = vec![
            slot(Target::InfrastructureCluster, &infrastructure, &[Some(&class.infrastructure.template)]),
            slot(Target::ControlPlane, &plane.raw, &[Some(&plane.template), plane.machine_infrastructure.as_ref()]),
        ];
        for kind in WorkerKind::ALL {
            slots.extend(class.workers(kind).iter().map(|worker| {
                let references = [Some(&worker.bootstrap), Some(&worker.infrastructure)];
                slot(Target::worker(kind, &worker.name), &worker.raw, &references)
            }));
        }

        let operations = class.patches.iter().flat_map(|it| &it.definitions).flat_map(|it| &it.json_patches);
        let conditions = class.patches.iter().map(|patch| &patch.enabled_if);
        let texts = operations.map(|operation| &operation.template).chain(conditions).flatten();
        let go_templates = texts.map(|text| (text.clone(), OnceLock::new())).collect();
        Ok(Self {
            object: object.clone(),
            stored: stored.clone(),
            entry: entry.clone(),
            is_paused: labels::is_paused(converted),
            is_ahead: is_ahead(states, object, converted),
            missing,
            extensions: ClassExtensions::new(states, state, class),
            release: states.installation.core,
            slots,
            variables_digest: digests.variables,
            go_templates,
        })
    }

    pub fn class(&self) -> &Class {
        &self.entry.class
    }

    pub fn templates(&self) -> impl Iterator<Item = &ClassTemplate> {
        self.slots.iter().flat_map(|slot| &slot.templates)
    }

    pub fn template(&self, reference: &TemplateRef) -> Option<&ClassTemplate> {
        self.templates().find(|template| template.reference == *reference)
    }

    /// `text` is that of one of the class's patches.
    pub fn go_template(&self, text: &str) -> &Result<Template, TemplateError> {
        let libraries = match () {
            () if self.release.has(Behaviour::TemplatesUseSemver34) => Libraries::Sprig33Semver34,
            () if self.release.has(Behaviour::TemplatesUseSprig33) => Libraries::Sprig33,
            () => Libraries::Sprig32,
        };
        self.go_templates[text].get_or_init(|| Template::parse_with(text, Dialect::Patch, libraries))
    }

    /// Whether `other`, which comes later, lets the controller write the same objects for this target to any Cluster.
    pub fn agrees_on(&self, other: &Self, target: Target) -> bool {
        let key = SlotKey::from(target);
        let [ours, theirs] = [self, other].map(|it| it.slots.iter().find(|slot| slot.target == key));
        let is_waiting = |class: &Self| class.is_paused && class.is_ahead;
        let is_released = is_waiting(self) && !is_waiting(other);
        ours.map(|slot| &slot.digest) == theirs.map(|slot| &slot.digest)
            && self.missing == other.missing
            && self.extensions.circumstances == other.extensions.circumstances
            && !is_released
    }

    pub fn has_same_variables(&self, other: &Self) -> bool {
        self.variables_digest == other.variables_digest && self.entry.discovered == other.entry.discovered
    }

    /// Whether the patches of `source` see the variable: only those that it defines itself.
    pub fn shows(&self, variable: &Variable, source: &str) -> bool {
        let (definitions, from) = (&self.entry.definitions, &variable.definition_from);
        (!self.release.has(Behaviour::DefinitionFromSelects) || from.is_empty() || from == source)
            && (definitions.is_defined_by(&variable.name, source) || (source != INLINE && !definitions.is_complete()))
    }
}

impl Digests {
    fn of(class: &Value) -> Self {
        let patches = class.items_at("spec.patches").iter().map(digest_of).collect();
        Self { variables: digest_of(class.at("spec.variables")), patches }
    }
}

fn digest_of(part: impl Serialize) -> [u8; 32] {
    Sha256::digest(serde_json::to_vec(&part).expect("it is JSON")).into()
}

fn is_ahead(states: BeforeAfter, class: &Arc<Object>, converted: &Value) -> bool {
    let Some(old) = states.before.counterpart(class) else { return true };
    let status = old.status();
    let lags = status.is_object() && status["observedGeneration"].as_i64() < old.metadata()["generation"].as_i64();
    lags || (states.is_edited(class) && !diff::equal(&states.stored_form(old).value()["spec"], &converted["spec"]))
}

impl ClassTemplate {
    fn read(states: BeforeAfter, state: &State, reference: &TemplateRef) -> Option<Self> {
        let object = state.get(reference.group_kind(), &reference.namespace, &reference.name)?;
        let mut value = object.parse_intent();
        if let Some(version) = ApiVersion::of(&reference.api_version) {
            value = convert::to(value, version, states.crds);
        }
        let is_unconverted = value["apiVersion"] != *reference.api_version;
        let mut metadata = labels::metadata_for_patches(&value);
        metadata["name"] = reference.name.as_str().into();
        metadata["namespace"] = reference.namespace.as_str().into();
        let spec = value.take_at("spec").unwrap_or_else(|| json!({}));
        let value =
            json!({"apiVersion": reference.api_version, "kind": reference.kind, "metadata": metadata, "spec": spec});
        Some(Self {
            reference: reference.clone(),
            object: object.clone(),
            value,
            is_unconverted,
            frame: OnceLock::new(),
        })
    }
}

impl From<Target<'_>> for SlotKey {
    fn from(target: Target) -> Self {
        match target {
            Target::InfrastructureCluster => Self::InfrastructureCluster,
            Target::ControlPlane => Self::ControlPlane,
            Target::Deployment(class) => Self::Worker(WorkerKind::Deployment, class.into()),
            Target::Pool(class) => Self::Worker(WorkerKind::Pool, class.into()),
        }
    }
}
