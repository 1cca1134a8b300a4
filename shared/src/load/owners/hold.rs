//! What keeps a change from an owner's Machines.

use std::fmt;

use capi_check_schema::path::FieldPath;

use crate::base::labels::{DEFER_UPGRADE, HOLD_UPGRADE, PAUSED as PAUSE_ANNOTATION, TEMPLATE_HASH};
use crate::load::field_error::FieldError;
use crate::load::model::KubernetesVersion;
use crate::report::Reason;
use crate::report::codes::deletion::DELETED_IN_USE;
use crate::report::codes::rollout::{HOLD_LIFTED, ON_DELETE, OWNER_STUCK, PAUSED, PREFLIGHT_CHECK_FAILS};
use crate::report::codes::topology::{TOPOLOGY_BLOCKED, TOPOLOGY_FAILING, UPGRADE_HELD};

#[derive(Clone)]
pub(crate) enum Hold {
    ClusterPaused,
    /// The class has an edit that its controller has not seen.
    ClassPaused {
        class: String,
    },
    ReconcileFails,
    InvalidPlan,
    OwnerPaused {
        kind: String,
    },
    RolloutPaused,
    OnDelete,
    TemplateDeleted {
        template: String,
        stops: Stops,
    },
    Preflight {
        check: PreflightCheck,
        control_plane: KubernetesVersion,
    },
    /// No new Machine can be made, or come up.
    NoNewMachine(Box<Reason>),
    /// The preflight checks take a control plane without `status.version` for one that is still being made.
    NoReportedVersion,
    /// A control-plane Machine has no Node, or else this condition is not true.
    Unhealthy {
        machine: String,
        condition: Option<&'static str>,
    },
    /// This condition of the control plane itself is false.
    ControlPlaneUnhealthy {
        condition: &'static str,
    },
    /// A provider's control plane cannot roll as it is set up.
    Stalled {
        why: &'static str,
    },
    /// This Machine has the control-plane label, and the control plane does not own it.
    Stranger {
        machine: String,
    },
    /// A control plane cannot adopt this Machine, and tries again before anything else.
    AdoptionRefused {
        machine: String,
    },
    SetWithoutHash {
        set: String,
    },
    OldTemplateDeleted {
        template: String,
    },
    Deferred,
    HeldBy {
        worker: String,
    },
    Hook {
        annotation: String,
    },
    /// That group's upgrade comes first, and is itself held.
    BehindUpgrade {
        group: String,
        why: Box<Reason>,
    },
    BehindRefusal {
        group: String,
    },
    /// That group's objects cannot be generated or stored at this step of a chained upgrade.
    StepFails {
        group: String,
        version: KubernetesVersion,
    },
}

/// How much of an owner's work a hold stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stops {
    Everything,
    /// Scaling goes on.
    Rollout,
    /// Machines can go, but none can come.
    Creation,
}

/// Named as in the annotation that skips them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PreflightCheck {
    ControlPlaneIsStable,
    KubernetesVersionSkew,
    KubeadmVersionSkew,
    ControlPlaneVersionSkew,
}

/// A hold of the base that the change ends. Manifests do not show what was waiting behind it.
#[derive(Clone, Copy)]
pub(crate) enum LiftedHold {
    Pause,
    ClassPause,
    ControlPlanePause,
    OnDelete,
    Stall,
    BehindWorker,
    FailingReconcile,
    Upgrade,
    ChainedUpgrade,
    Preflight,
    MissingTemplate,
}

impl Hold {
    pub fn stops(&self) -> Stops {
        match self {
            Self::RolloutPaused | Self::OnDelete => Stops::Rollout,
            Self::TemplateDeleted { stops, .. } => *stops,
            Self::Preflight { .. } | Self::NoReportedVersion | Self::NoNewMachine(_) => Stops::Creation,
            _ => Stops::Everything,
        }
    }

    /// Whether it makes an owner wait for the topology's version.
    pub fn is_for_upgrade(&self) -> bool {
        matches!(
            self,
            Self::Deferred
                | Self::HeldBy { .. }
                | Self::Hook { .. }
                | Self::BehindUpgrade { .. }
                | Self::StepFails { .. }
        )
    }

    pub fn reason(&self) -> Reason {
        let code = match self {
            Self::ClusterPaused | Self::ClassPaused { .. } | Self::OwnerPaused { .. } | Self::RolloutPaused => &PAUSED,
            Self::NoNewMachine(reason) => return (**reason).clone(),
            Self::OnDelete => &ON_DELETE,
            Self::TemplateDeleted { .. } => &DELETED_IN_USE,
            Self::Preflight { .. } | Self::NoReportedVersion | Self::Unhealthy { .. } => &PREFLIGHT_CHECK_FAILS,
            Self::ControlPlaneUnhealthy { .. } => &PREFLIGHT_CHECK_FAILS,
            Self::Stalled { .. } | Self::Stranger { .. } => &OWNER_STUCK,
            Self::AdoptionRefused { .. } | Self::SetWithoutHash { .. } | Self::OldTemplateDeleted { .. } => {
                &OWNER_STUCK
            }
            Self::Deferred | Self::HeldBy { .. } | Self::Hook { .. } | Self::BehindUpgrade { .. } => &UPGRADE_HELD,
            Self::BehindRefusal { .. } | Self::StepFails { .. } | Self::InvalidPlan => &TOPOLOGY_BLOCKED,
            Self::ReconcileFails => &TOPOLOGY_FAILING,
        };
        Reason::new(code, self.to_string())
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ClusterPaused => write!(f, "the Cluster is paused"),
            Self::ClassPaused { class } => {
                write!(f, "ClusterClass {class} has an edit that waits for its pause to end")
            }
            Self::ReconcileFails => {
                write!(f, "the Cluster's reconcile fails, and the change leaves the cause in place")
            }
            Self::InvalidPlan => write!(f, "the topology controller refuses the rest of its upgrade plan"),
            Self::OwnerPaused { kind } => write!(f, "the {kind} has the annotation {PAUSE_ANNOTATION}"),
            Self::RolloutPaused => write!(f, "the MachineDeployment is paused"),
            Self::OnDelete => write!(f, "the strategy is OnDelete"),
            Self::TemplateDeleted { template, .. } => write!(f, "{template} is deleted"),
            Self::Preflight { check, control_plane } => {
                let why = match check {
                    PreflightCheck::ControlPlaneIsStable => "the control plane's upgrade does not finish",
                    PreflightCheck::KubernetesVersionSkew => "a kubelet of this version may not join",
                    PreflightCheck::KubeadmVersionSkew => "kubeadm joins only a control plane of its own minor",
                    PreflightCheck::ControlPlaneVersionSkew => "the versions differ",
                };
                write!(f, "the preflight check {check:?} fails: {why} (the control plane is at {control_plane})")
            }
            Self::NoNewMachine(reason) => f.write_str(&reason.message),
            Self::NoReportedVersion => write!(
                f,
                "the preflight check ControlPlaneIsStable fails, since the control plane reports no status.version; \
                upgrade its provider, or name the check in the annotation machineset.cluster.x-k8s.io/skip-preflight-checks"
            ),
            Self::Unhealthy { machine, condition } => {
                let fault = condition.map_or("has no Node".into(), |condition| format!("is not {condition}"));
                write!(f, "the control plane waits because Machine {machine} {fault}")
            }
            Self::ControlPlaneUnhealthy { condition } => write!(f, "the control plane waits for its {condition}"),
            Self::Stalled { why } => write!(f, "the control plane cannot roll: {why}"),
            Self::Stranger { machine } => {
                write!(f, "the control plane does nothing while Machine {machine} has its label and is not its own")
            }
            Self::AdoptionRefused { machine } => {
                write!(
                    f,
                    "the control plane cannot adopt Machine {machine}, which needs a KubeadmConfig and a version within one minor"
                )
            }
            Self::SetWithoutHash { set } => {
                write!(f, "the MachineDeployment fails on MachineSet {set}, which lacks the label {TEMPLATE_HASH}")
            }
            Self::OldTemplateDeleted { template } => {
                write!(f, "in this release the old MachineSet cannot scale down once {template} is deleted")
            }
            Self::Deferred => write!(f, "its upgrade is deferred by the annotation {DEFER_UPGRADE}"),
            Self::HeldBy { worker } => write!(f, "its upgrade is held by the annotation {HOLD_UPGRADE} on {worker}"),
            Self::Hook { annotation } => {
                write!(
                    f,
                    "the Cluster has the annotation {annotation}, which holds its upgrade if the gate RuntimeSDK is on"
                )
            }
            Self::BehindUpgrade { group, why } => write!(f, "it waits for {group} to upgrade, but {}", why.message),
            Self::BehindRefusal { group } => write!(f, "an object of {group} is refused"),
            Self::StepFails { group, version } => write!(f, "the upgrade fails where it takes {group} to {version}"),
        }
    }
}

impl LiftedHold {
    /// The first of `holds` that is lifted.
    pub fn first(holds: impl IntoIterator<Item = (bool, Self)>) -> Option<Self> {
        holds.into_iter().find(|(is_lifted, _)| *is_lifted).map(|(_, hold)| hold)
    }

    pub fn warning(self, path: FieldPath) -> FieldError {
        let message = format!("this ends {}, so Machines that were waiting are replaced too", self.words());
        FieldError::new(&HOLD_LIFTED, path, message)
            .help("manifests do not show those Machines: plan against the cluster or a snapshot")
    }

    pub fn doubt(self) -> Reason {
        let hold = self.words();
        Reason::new(
            &HOLD_LIFTED,
            format!("the change ends {hold}, and earlier edits may be waiting; plan against the cluster"),
        )
    }

    fn words(self) -> &'static str {
        match self {
            Self::Pause => "a pause",
            Self::ClassPause => "the pause of the class",
            Self::ControlPlanePause => "the wait for a paused control plane",
            Self::OnDelete => "the strategy OnDelete",
            Self::Stall => "a strategy under which the control plane cannot roll",
            Self::BehindWorker => "the wait behind a worker that is paused or OnDelete",
            Self::FailingReconcile => "what keeps the base from being generated",
            Self::Upgrade => "the hold on the upgrade",
            Self::ChainedUpgrade => "a hold that can stop a chained upgrade",
            Self::Preflight => "a failing preflight check",
            Self::MissingTemplate => "the wait for a template that the base lacks",
        }
    }
}
