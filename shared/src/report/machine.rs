//! What becomes of Machines, and why.

use data_encoding::BASE64;
use jiff::Timestamp;
use serde_json::Value;

use super::{Changes, Code, Hosted, Progress, SharedValue, Source, wire};
use crate::base::json::same_items;

wire! {
    /// A Machine and its settled outcome.
    pub struct Machine {
        /// Its namespace.
        pub namespace: String,
        /// Its name. A plan between manifests has no real Machines, and numbers them after their owner.
        pub name: String,
        /// The name of its Cluster.
        pub cluster: String,
        /// The control plane, MachineDeployment or other object that decides over it.
        pub owner: OwnerRef,
        /// What becomes of it.
        pub action: Action,
        /// Why. Every action but `keep` has a reason.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub reasons: Vec<Reason>,
        /// When a Machine that is kept for now will be replaced, if the change schedules that. Gates count it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
        pub scheduled_for: Option<Timestamp>,
        /// True for a Machine that exists only if the autoscaler has added it. It is listed unless it is kept.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub above_minimum: bool,
        /// True for a Machine that is kept, and that its provider updates where it runs. The reasons say how.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub update_in_place: bool,
    }

    /// Names an owner within a namespace.
    #[derive(Eq, PartialOrd, Ord, Hash)]
    pub struct OwnerRef {
        /// Its `kind`.
        pub kind: String,
        /// Its name.
        pub name: String,
    }

    /// The settled outcome for a Machine.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum Action {
        /// It stays.
        Keep,
        /// It is deleted and another takes its place.
        Replace,
        /// It is deleted.
        Delete,
        /// It is outdated, but nothing will move it.
        Held,
        /// The outcome hinges on something that we cannot see.
        Unknown,
    }

    /// One reason for an action.
    pub struct Reason {
        /// A stable name for the kind of reason. `explain CODE` says more.
        pub code: String,
        /// The reason in words.
        pub message: String,
        /// What would avoid it, or why it came about, where the changes do not show that.
        pub help: Option<String>,
        /// True for drift: this held before the change, which is not its cause.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub preexisting: bool,
        /// The fields that differ.
        #[serde(default, skip_serializing_if = "Changes::is_empty")]
        #[cfg_attr(feature = "openapi", schema(value_type = Vec<Change>))]
        pub changes: Changes,
    }

    /// A field with its old and its new value.
    #[derive(Eq, Hash)]
    pub struct Change {
        /// The field, as Kubernetes writes it.
        pub path: String,
        /// Absent when the field is added, or `fromIndex` stands for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Value>))]
        pub from: Option<SharedValue>,
        /// Absent when the field is removed, or `toIndex` stands for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Value>))]
        pub to: Option<SharedValue>,
        /// In a compact report, where `values` has a long `from`.
        pub from_index: Option<usize>,
        /// In a compact report, where `values` has a long `to`.
        pub to_index: Option<usize>,
        /// Who wrote the field.
        pub cause: Option<Cause>,
    }

    /// Who wrote a field.
    #[derive(Default, Eq, Hash)]
    pub struct Cause {
        /// The class's template that the object is made from, as `Kind/name`.
        pub template: Option<String>,
        /// The class's patch that wrote the field, or used to.
        pub patch: Option<String>,
        /// The handler that answered for that patch, if it is external.
        pub extension: Option<String>,
        /// The variables that the patch read, and whose values changed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub variables: Vec<String>,
        /// The line to look at: the edited variable, patch or field.
        pub source: Option<Source>,
    }

    /// A control plane, MachineDeployment or other owner of Machines.
    pub struct Owner {
        /// Its namespace.
        pub namespace: String,
        /// The name of its Cluster.
        pub cluster: String,
        /// Its `kind`.
        pub kind: String,
        /// Its name.
        pub name: String,
        /// `controlPlane` for any control plane; `machineDeployment/NAME` or `machinePool/NAME` in a managed topology.
        pub role: Option<String>,
        /// New Machines, not counting replacements.
        pub create: usize,
        /// How its rollout proceeds. Absent when nothing is replaced.
        pub pace: Option<Pace>,
        /// How many Machines it may have, in a plan between manifests in which the autoscaler sizes it.
        pub autoscaled: Option<Size>,
        /// What happens to a running control plane that has no Machines.
        pub hosted: Option<Hosted>,
        /// How far it has come and what it waits for. Only `rollout` gives it, for an owner that is not at rest.
        pub progress: Option<Progress>,
    }

    /// The bounds of a number of Machines.
    #[derive(Copy, Eq, Hash)]
    pub struct Size {
        /// The fewest.
        pub min: usize,
        /// The most.
        pub max: usize,
    }

    /// How a rollout proceeds.
    #[derive(Copy, Eq, Hash)]
    pub struct Pace {
        /// The most Machines that are being replaced at once.
        pub at_a_time: usize,
        /// The hosts needed beyond the replica count, for Machines made before old ones go.
        pub spare_hosts: usize,
        /// The most by which the available Machines fall below the replica count.
        pub unavailable: usize,
    }
}

impl Owner {
    pub(crate) const CONTROL_PLANE: &str = "controlPlane";

    /// True for a control plane of any provider.
    pub fn is_control_plane(&self) -> bool {
        self.role.as_deref() == Some(Self::CONTROL_PLANE)
    }
}

impl Change {
    /// True when a list keeps its items, and only their order changes. Items that have a name are given by it.
    pub fn is_reordering(&self) -> bool {
        let values = (self.from.as_deref(), self.to.as_deref());
        matches!(values, (Some(Value::Array(from)), Some(Value::Array(to))) if same_items(from, to))
    }

    /// The old and the new text of a file in base64. Only base64 on one line, which masking searches as a whole.
    pub fn decoded(&self) -> Option<[String; 2]> {
        let decode = |value: &Option<SharedValue>| {
            let encoded = value.as_ref().filter(|_| self.path.ends_with(".content"))?.as_str()?;
            String::from_utf8(BASE64.decode(encoded.trim_end().as_bytes()).ok()?).ok()
        };
        Some([decode(&self.from)?, decode(&self.to)?])
    }
}

impl Cause {
    /// `None` when it says nothing.
    pub(crate) fn if_known(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}

impl Reason {
    pub(crate) fn new(code: &Code, message: impl Into<String>) -> Self {
        Self {
            code: code.name.into(),
            message: message.into(),
            help: None,
            preexisting: false,
            changes: Changes::default(),
        }
    }
}
