//! A provider's rules as data: what an edit to each field of its kinds does.
//!
//! The tables that come with capi-check have this form, and [`Options::providers`](crate::Options) takes more.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::wire;

wire! {
    /// The rules of one provider.
    #[serde(deny_unknown_fields)]
    pub struct ProviderRules {
        /// The provider's label in clusterctl, such as `infrastructure-aws`, by which its release is found.
        pub name: String,
        /// The newest release that the rules were read from. Under a newer one every edit is unknown.
        pub newest: Option<ProviderSeries>,
        /// Its kinds. One that is listed here takes the place of capi-check's own table for it.
        pub kinds: Vec<KindRules>,
    }

    /// The rules of a pool, control plane, infrastructure cluster or template.
    #[serde(deny_unknown_fields)]
    pub struct KindRules {
        /// Its `kind`.
        pub kind: String,
        /// Its API group, such as `infrastructure.cluster.x-k8s.io`.
        pub group: String,
        /// The API versions that the rules hold for, such as `v1beta2`. All, if none is listed.
        #[serde(default)]
        pub versions: Vec<String>,
        /// True for a control plane that has no Machines.
        #[serde(default)]
        pub hosted: bool,
        /// True for a template whose webhook makes no exception for the topology controller's dry run, so that a class
        /// cannot rotate it.
        #[serde(default)]
        pub refuses_dry_runs: bool,
        /// What the CRD or a webhook gives a field that is absent from a parent that is there.
        #[serde(default)]
        pub defaults: BTreeMap<FieldPattern, Value>,
        /// Fields that the provider fills with a value that cannot be foreseen. Leaving one out is no edit.
        #[serde(default)]
        pub filled: Vec<FieldPattern>,
        /// For some of those, the forms that the value may have, such as `NAMESPACE-NAME` or `acme-*`. Adding or
        /// removing any other value is an edit.
        #[serde(default)]
        pub filled_with: BTreeMap<FieldPattern, Vec<String>>,
        /// Lists whose order means nothing.
        #[serde(default)]
        pub unordered: Vec<FieldPattern>,
        /// For each edited field the first rule that fits counts. With none the effect is unknown.
        #[serde(default)]
        pub rules: Vec<FieldRule>,
        /// The objects that its webhook refuses, whether they are new or edited.
        #[serde(default)]
        pub invalid: Vec<InvalidObject>,
        /// Where this does not hold, what would replace nodes reaches only future ones.
        #[serde(default)]
        pub replaces_only_if: FieldTests,
        /// Where a pool has the bounds of its size.
        pub size: Option<PoolSize>,
        /// Where a pool says how fast its nodes are replaced.
        pub pace: Option<PoolPace>,
        /// What shows that a pool is part way through a rollout.
        #[serde(default)]
        pub progress: PoolProgress,
        /// How two of its API versions compare. Without it, an edit that comes with a move is unknown.
        pub conversion: Option<Conversion>,
    }

    /// Values that a webhook refuses together.
    #[serde(deny_unknown_fields)]
    pub struct InvalidObject {
        /// What holds of such an object, with its defaults filled in.
        pub when: FieldTests,
        /// The field to point at.
        pub field: FieldPattern,
        /// The reason to show.
        pub why: String,
    }

    /// Two API versions whose specs have the same fields, but for those that are listed.
    #[serde(deny_unknown_fields)]
    pub struct Conversion {
        /// The older version, such as `v1beta1`.
        pub from: String,
        /// The newer one.
        pub to: String,
        /// Fields of the older version, each with its place in the newer.
        #[serde(default)]
        pub renamed: BTreeMap<FieldPattern, FieldPattern>,
        /// Fields of either version that change in another way. An object that has one is not converted.
        #[serde(default)]
        pub except: Vec<FieldPattern>,
    }

    /// The signs of a rollout in the status of a pool's objects.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct PoolProgress {
        /// The pool's condition while its cloud works on an update.
        pub updating: Option<PoolCondition>,
        /// A flag in the status of a Machine's infrastructure object. A ready one without it is replaced.
        pub current_flag: Option<String>,
        /// True if more nodes in its `status.replicas` than the MachinePool asks for are a sign of an update.
        pub surges: bool,
    }

    /// An entry of `status.conditions`.
    #[serde(deny_unknown_fields)]
    pub struct PoolCondition {
        /// Its `type`.
        pub name: String,
        /// Whether its `status` is `True`, or else `False`.
        pub is: bool,
        /// Its `reason`. Any, if none is given.
        pub reason: Option<String>,
    }

    /// What an edit to some fields does.
    #[serde(deny_unknown_fields)]
    pub struct FieldRule {
        /// The fields, each with all that is below it.
        pub fields: Vec<FieldPattern>,
        /// What the edit does.
        pub effect: FieldEffect,
        /// The edits that the rule is about. Any, if none is listed.
        #[serde(default)]
        pub edits: Vec<FieldEdit>,
        /// The old values that the rule is about. Any, if none is listed.
        #[serde(default)]
        pub from: Vec<Value>,
        /// The new values that the rule is about. Any, if none is listed.
        #[serde(default)]
        pub to: Vec<Value>,
        /// What else must hold: before the edit for a refusal, and after it otherwise.
        #[serde(default)]
        pub when: FieldTests,
        /// The first release that has the rule.
        pub since: Option<ProviderSeries>,
        /// For a field of `cluster`: the edit is none of the pool's business if it sets the same field itself.
        #[serde(default)]
        pub unless_overridden: bool,
        /// The reason to show, in place of the effect's own words.
        pub why: Option<String>,
    }

    /// What an edit does.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum FieldEffect {
        /// Every node is replaced.
        Replace,
        /// As many nodes are replaced as the pool may surge by, and the others stay as they are.
        ReplaceSome,
        /// A hosted control plane moves to another Kubernetes version.
        Upgrade,
        /// The Pods of a hosted control plane restart.
        Restart,
        /// What runs is updated, and stays.
        InPlace,
        /// Only nodes that are made later get the edit.
        FutureNodes,
        /// The edit is stored, and the provider never acts on it.
        Nothing,
        /// A webhook or the CRD refuses the edit.
        Refused,
        /// The edit is stored, and the provider then fails on it.
        ReconcileFails,
        /// Nothing settles what the edit does.
        Unknown,
    }

    /// A kind of edit to a field.
    #[derive(Copy, Eq)]
    pub enum FieldEdit {
        /// It was absent.
        Added,
        /// It becomes absent.
        Removed,
        /// It has a value before and after.
        Changed,
        /// Its text differs only in upper and lower case.
        Recased,
        /// A version rises in its major, minor or patch number.
        Higher,
        /// A version falls in one of those.
        Lower,
        /// A version keeps its major and minor number.
        SameMinor,
        /// A version rises in one of those two.
        HigherMinor,
        /// A version falls in one of those two.
        LowerMinor,
        /// A version rises by more than one minor.
        SkipsMinor,
    }

    /// Tests of fields, all of which must hold.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct FieldTests {
        /// Fields that have a value.
        pub has: Vec<FieldPattern>,
        /// Fields that have none.
        pub lacks: Vec<FieldPattern>,
        /// Fields, each with the values that it may have. Null stands for none.
        pub is: BTreeMap<FieldPattern, Vec<Value>>,
    }

    /// The bounds of a pool's size.
    #[serde(deny_unknown_fields)]
    pub struct PoolSize {
        /// The field with the fewest nodes.
        pub min: FieldPattern,
        /// The field with the most.
        pub max: FieldPattern,
        /// When the cloud sizes the pool, although the MachinePool has no annotation to say so.
        pub autoscaled_if: Option<FieldTests>,
    }

    /// The fields that pace the replacement of a pool's nodes.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct PoolPace {
        /// The spare nodes: a number, or a percentage such as `25%`.
        pub surge: Option<FieldPattern>,
        /// The spare nodes where no field says.
        pub default_surge: usize,
        /// The nodes that may be missing: a number, or a percentage such as `25%`.
        pub unavailable: Option<FieldPattern>,
        /// The same, as a number of percent.
        pub unavailable_percent: Option<FieldPattern>,
        /// How many percent of the nodes must stay in service.
        pub min_healthy_percent: Option<FieldPattern>,
        /// How many percent of the nodes may be in service.
        pub max_healthy_percent: Option<FieldPattern>,
    }
}

/// Field names joined by dots. `*` is any one name or item, and a last `[key]` may hold dots. It starts with `spec` or
/// `metadata`, and in a pool's rules also with `machinePool.`, `bootstrap.` or `cluster.` for those objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(try_from = "String")]
pub struct FieldPattern(String);

/// The object that a field is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holder {
    /// The one whose rules these are.
    Itself,
    MachinePool,
    /// The MachinePool's bootstrap configuration.
    Bootstrap,
    /// The same provider's hosted control plane, or else the infrastructure cluster.
    Cluster,
}

impl FieldPattern {
    /// The object, and the steps within it.
    pub(crate) fn split(&self) -> (Holder, impl Iterator<Item = &str> + Clone) {
        let (holder, path) = match self.0.split_once('.') {
            Some(("machinePool", path)) => (Holder::MachinePool, path),
            Some(("bootstrap", path)) => (Holder::Bootstrap, path),
            Some(("cluster", path)) => (Holder::Cluster, path),
            _ => (Holder::Itself, &*self.0),
        };
        let keyed = path.strip_suffix(']').and_then(|path| path.split_once('['));
        let (names, key) = keyed.map_or((path, None), |(names, key)| (names, Some(key)));
        (holder, names.split('.').chain(key))
    }
}

impl TryFrom<String> for FieldPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const MOST_STEPS: usize = 64;
        let pattern = Self(text);
        let steps: Vec<_> = pattern.split().1.collect();
        let is_name = |step: &&str| !step.is_empty() && !step.contains(['[', ']', ' ']);
        if matches!(steps[..], ["spec" | "metadata" | "kind", ..])
            && steps.len() <= MOST_STEPS
            && steps.iter().all(is_name)
        {
            return Ok(pattern);
        }
        Err(format!("{:?} is no field such as spec.disks.*.size or machinePool.spec.template.spec.version", pattern.0))
    }
}

/// A provider's minor release, such as `v2.9`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(try_from = "String")]
pub struct ProviderSeries(String);

impl ProviderSeries {
    /// Major and minor.
    pub(crate) fn numbers(&self) -> Option<(u64, u64)> {
        let (major, minor) = self.0.strip_prefix('v')?.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    }
}

impl TryFrom<String> for ProviderSeries {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let series = Self(text);
        match series.numbers() {
            Some(_) => Ok(series),
            None => Err(format!("{:?} is no minor release such as v2.9", series.0)),
        }
    }
}
