//! What a Deployment runs: its image and its arguments.

use serde_json::{Value, json};

use crate::base::json::Json;
use crate::load::diff;
use crate::load::manifest::Object;
use crate::ocm::release::Version;
use crate::ocm::types::{Address, DEPLOYMENT, OcmRole};

const PROGRAM: &str = "registration-operator";

/// The container of a Deployment that runs an operator, or else its first.
#[derive(Default)]
pub(super) struct Container {
    pub namespace: Option<String>,
    name: String,
    pub pull_secrets: Vec<String>,
    pub fields: Value,
    template: Value,
    /// Whether an API server has filled in the template's defaults.
    is_stored: bool,
    pub is_scaled_to_zero: bool,
}

impl Container {
    pub fn of(deployment: &Value) -> Self {
        let namespace = deployment.at("metadata.namespace").as_str().map(String::from);
        let pod = deployment.at("spec.template.spec");
        let pull_secrets = pod.items_at("imagePullSecrets").iter().map(|it| it.str_at("name").into()).collect();
        let name = deployment.str_at("metadata.name").into();
        let operator = pod.items_at("containers").iter().find(|it| operator_verb(it).is_some());
        Self {
            namespace,
            name,
            pull_secrets,
            fields: operator.unwrap_or(&pod["containers"][0]).clone(),
            template: deployment.at("spec.template").clone(),
            is_stored: pod.has("dnsPolicy"),
            is_scaled_to_zero: deployment.at("spec.replicas").as_u64() == Some(0),
        }
    }

    /// `None` unless the Deployment runs the operator of this role.
    pub fn of_operator(deployment: &Object, role: OcmRole) -> Option<Self> {
        let verb = if role == OcmRole::Agent { "klusterlet" } else { "hub" };
        if !deployment.spec_json()?.contains(PROGRAM) {
            return None;
        }
        let container = Self { namespace: Some(deployment.namespace().into()), ..Self::of(&deployment.parse()) };
        Some(container).filter(|container| operator_verb(&container.fields) == Some(verb))
    }

    pub fn address(&self) -> Address {
        DEPLOYMENT.at(self.namespace.as_deref().unwrap_or_default(), &self.name)
    }

    /// Whether the one that follows it runs the same program with the same arguments.
    pub fn runs_as(&self, next: &Self) -> bool {
        self.image() == next.image() && self.words().eq(next.words()) && !(next.has_moving_tag() && self.rolls_to(next))
    }

    pub fn has_moving_tag(&self) -> bool {
        self.version().is_none() && !self.image().contains('@')
    }

    /// Whether the manifest replaces the pods. What only a stored template has may be a default, which stays.
    pub fn rolls_to(&self, manifest: &Self) -> bool {
        let is_written = |to: &Value| ![json!(""), json!({}), json!([]), json!(false)].contains(to);
        let differences = diff::between(&self.template, &manifest.template);
        !self.words().eq(manifest.words())
            || differences.iter().any(|it| match (&it.from, &it.to) {
                (None, Some(to)) => is_written(to),
                (_, to) => to.is_some() || !self.is_stored,
            })
    }

    pub fn image(&self) -> &str {
        self.fields.str_at("image")
    }

    /// The values of a flag, written as `--flag=value` or as two words.
    pub fn values(&self, flag: &str) -> Vec<&str> {
        let next_words = self.words().skip(1).map(Some).chain([None]);
        let pairs = self.words().zip(next_words);
        pairs
            .filter_map(|(word, next)| if word == flag { next } else { word.strip_prefix(flag)?.strip_prefix('=') })
            .collect()
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).pop()
    }

    pub fn is_on(&self, flag: &str) -> bool {
        let last = self.words().filter_map(|word| word.strip_prefix(flag)).last();
        last.is_some_and(|rest| ["", "=1", "=t", "=true"].contains(&rest.to_ascii_lowercase().as_str()))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        words(&self.fields)
    }

    pub fn version(&self) -> Option<Version> {
        Version::of_image(self.image())
    }
}

fn words(container: &Value) -> impl Iterator<Item = &str> {
    container.items_at("command").iter().chain(container.items_at("args")).filter_map(Value::as_str)
}

/// The command that a container gives the operator's program, wherever its image has that.
fn operator_verb(container: &Value) -> Option<&str> {
    words(container).skip_while(|word| word.rsplit('/').next() != Some(PROGRAM)).nth(1)
}
