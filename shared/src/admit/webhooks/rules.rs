//! Rules that the webhooks of several kinds share.

use std::collections::HashSet;

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::{is_label_value, is_qualified_name, label_faults};
use regex::regex;
use serde_json::Value;

use super::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::kinds::MACHINE_DEPLOYMENT;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::{Cursor, KubernetesVersion, has_placeholder};
use crate::report::Code;
use crate::report::codes::admission::{
    CROSS_NAMESPACE_REFERENCE, DUPLICATE_ENTRY, IMMUTABLE_FIELD, INVALID_NAME, INVALID_ROLLOUT_STRATEGY, INVALID_TAINT,
    INVALID_TEMPLATE_METADATA, INVALID_VERSION, MISSING_FIELD, VERSION_SKIPS_MINOR,
};

const RESERVED_TAINTS: [&str; 3] = [
    "node.cluster.x-k8s.io/uninitialized",
    "node.cluster.x-k8s.io/outdated-revision",
    "node-role.kubernetes.io/master",
];
const RESERVED_TAINT_PREFIXES: [&str; 2] = ["node.kubernetes.io/", "node.cloudprovider.kubernetes.io/"];
const OUT_OF_SERVICE_TAINT: &str = "node.kubernetes.io/out-of-service";

impl Validation<'_> {
    pub fn require_text(&mut self, holder: &Cursor, dotted: &str) -> Checked {
        if holder.text(dotted)?.is_empty() {
            self.push(holder.issue(&MISSING_FIELD, dotted, "this must be set").help(format!("add {dotted}")));
        }
        Ok(())
    }

    /// The object's name becomes the value of a label.
    pub fn check_name_is_label_value(&mut self) {
        if !is_label_value(self.object.str_at("metadata.name")) {
            let issue = FieldError::new(&INVALID_NAME, FieldPath::of("metadata.name"), "the name is not a label value");
            self.push(issue.help("use at most 63 letters, digits and inner `-_.`"));
        }
    }

    /// `names` are those of a list's entries, each with the place where it is written.
    pub fn check_unique<'n>(&mut self, what: &str, names: impl IntoIterator<Item = (&'n str, FieldPath)>) {
        let mut seen = HashSet::new();
        for (name, path) in names {
            if !seen.insert(name) {
                let issue = FieldError::new(&DUPLICATE_ENTRY, path, format!("the {what} {name:?} is listed twice"));
                self.push(issue.help("remove or rename one of the two"));
            }
        }
    }

    pub fn check_cluster_name_is_kept(&mut self) {
        let field = "spec.clusterName";
        if let Some(old) = self.old.map(|old| old.str_at(field)).filter(|old| *old != self.object.str_at(field)) {
            let issue =
                FieldError::new(&IMMUTABLE_FIELD, FieldPath::of(field), format!("this cannot change from {old:?}"));
            self.push(issue.help("create a new object for the other Cluster"));
        }
    }

    /// Checks the `metadata` of `holder`, which is copied to other objects.
    pub fn check_metadata(&mut self, holder: &Cursor) -> Checked {
        let metadata = holder.object("metadata")?;
        for (path, fault) in label_faults(metadata.value) {
            let issue = FieldError::new(&INVALID_TEMPLATE_METADATA, metadata.path.join(&path), format!("this {fault}"));
            self.push(issue.help("it is copied to other objects, so write it as you would in their metadata"));
        }
        Ok(())
    }

    /// Only v1beta1 references have a namespace.
    pub fn check_same_namespace(&mut self, holder: &Cursor, dotted: &str) -> Checked {
        let reference = holder.object(dotted)?;
        let (ours, theirs) = (self.namespace(), reference.text("namespace")?);
        if !self.is_v1beta2() && !reference.value.is_null() && theirs != ours {
            let message = format!("this must be {ours:?}, the namespace of the object that refers to it");
            let issue = reference.issue(&CROSS_NAMESPACE_REFERENCE, "namespace", message);
            self.push(issue.help(format!("put the object that it names in {ours:?}, and name that namespace here")));
        }
        Ok(())
    }

    /// Says whether the `version` of `holder` is valid.
    pub fn check_version(&mut self, holder: &Cursor) -> Result<bool, FieldError> {
        let version = holder.text("version")?;
        let is_valid = if self.has(Behaviour::VersionsAreStrictSemver) {
            KubernetesVersion::parse(version).is_some()
        } else {
            version.starts_with('v') && loose_version(version).is_some()
        };
        if !is_valid {
            self.push(invalid_version(holder.path.field("version"), version));
        }
        Ok(is_valid)
    }

    /// Checks the `taints` of `holder`.
    pub fn check_taints(&mut self, provider: Provider, holder: &Cursor) -> Checked {
        let taints = holder.items("taints")?;
        if !taints.is_empty() {
            self.require_gate(provider, "MachineTaintPropagation", holder.path.field("taints"));
        }
        for taint in taints {
            let key = taint.text("key")?;
            let has_reserved_prefix = RESERVED_TAINT_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
            let fault = if RESERVED_TAINTS.contains(&key) || (has_reserved_prefix && key != OUT_OF_SERVICE_TAINT) {
                "is reserved"
            } else if !is_qualified_name(key) {
                "is not a label key"
            } else {
                continue;
            };
            let issue = taint.issue(&INVALID_TAINT, "key", format!("the key {key:?} {fault}"));
            self.push(issue.help("use a key of your own, such as example.com/dedicated"));
        }
        Ok(())
    }

    /// Checks what the control plane or a worker, in a class or a topology, passes on to its Machines.
    pub fn check_machine_settings(&mut self, entry: &Cursor) -> Checked {
        self.check_metadata(entry)?;
        self.check_taints(Provider::Core, entry)?;
        if self.has(Behaviour::RefusesStalledRollouts) { self.check_rolling_update(entry) } else { Ok(()) }
    }

    /// Checks the rolling update of a MachineDeployment's spec, or of a worker in a class or a topology.
    pub fn check_rolling_update(&mut self, holder: &Cursor) -> Checked {
        let limits = holder.object(self.owner_field(MACHINE_DEPLOYMENT, |it| it.strategy))?.object("rollingUpdate")?;
        self.check_count_or_percentage(&INVALID_ROLLOUT_STRATEGY, &limits, "maxSurge");
        self.check_count_or_percentage(&INVALID_ROLLOUT_STRATEGY, &limits, "maxUnavailable");
        let is_stalled = limits.value["maxSurge"] == 0 && limits.value["maxUnavailable"] == 0;
        if is_stalled && self.has(Behaviour::RefusesStalledRollouts) {
            let message = "maxSurge and maxUnavailable are both 0, so no Machine could ever be replaced";
            self.push(limits.issue(&INVALID_ROLLOUT_STRATEGY, "", message).help("raise one of them to 1"));
        }
        Ok(())
    }

    pub fn check_count_or_percentage(&mut self, code: &'static Code, holder: &Cursor, dotted: &str) {
        let is_valid = match holder.value.at(dotted) {
            Value::String(text) => text.strip_suffix('%').is_some_and(|number| number.parse::<i64>().is_ok()),
            _ => holder.integer(dotted).is_ok(),
        };
        if !is_valid {
            let issue = holder.issue(code, dotted, "this is neither a whole number nor a percentage");
            self.push(issue.help("write a number without quotes, such as 1, or a percentage, such as 25%"));
        }
    }
}

/// The three numbers of a version, with an optional `v` before them and almost any suffix after.
pub(super) fn loose_version(text: &str) -> Option<KubernetesVersion> {
    let numbers = regex!(r"^v?(?:(?:0|[1-9][0-9]*)\.){2}(?:0|[1-9][0-9]*)").find(text)?;
    let is_suffix = text[numbers.end()..].chars().all(|it| it.is_ascii_alphanumeric() || "-+._".contains(it));
    KubernetesVersion::parse_tolerant(numbers.as_str()).filter(|_| is_suffix)
}

pub(super) fn invalid_version(path: FieldPath, version: &str) -> FieldError {
    let help = if has_placeholder(version) {
        "substitute the ${VARIABLE} before you apply or check"
    } else {
        "write major, minor and patch, as in v1.31.4"
    };
    FieldError::new(&INVALID_VERSION, path, format!("{version:?} is not a semantic version")).help(help)
}

pub(super) fn skips_minor(path: FieldPath, from: &KubernetesVersion, to: &KubernetesVersion) -> FieldError {
    let (major, minor, _) = from.numbers();
    FieldError::new(&VERSION_SKIPS_MINOR, path, format!("the version cannot go from {from} to {to} in one step"))
        .help(format!("upgrade to v{major}.{} first, and let that finish", minor.saturating_add(1)))
}

/// The first few names, and how many more there are.
pub(super) fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
