//! Whether a Machine has a symptom. Nodes are in another cluster, so all we know of one is what its Machine reports.

use jiff::{SignedDuration, Timestamp};

use super::moment::{Moment, Subject, true_since};
use crate::base::labels::REMEDIATE_MACHINE;
use crate::base::release::Behaviour;
use crate::load::model::{Condition, Truth};
use crate::load::owners::{Symptom, Test};
use crate::rollout::machine::Machine;
use crate::rollout::member_health::HEALTH_CONDITIONS;

/// The conditions that every kubelet reports, as a healthy one has them. `NodeHealthy` sums these up.
const HEALTHY_NODE: [(&str, Truth); 4] = [
    ("Ready", Truth::True),
    ("MemoryPressure", Truth::False),
    ("DiskPressure", Truth::False),
    ("PIDPressure", Truth::False),
];

/// Those of any Machine that runs and is up to date.
const HEALTHY_MACHINE: [(&str, Truth); 8] = [
    ("NodeReady", Truth::True),
    ("NodeHealthy", Truth::True),
    ("InfrastructureReady", Truth::True),
    ("BootstrapConfigReady", Truth::True),
    ("UpToDate", Truth::True),
    ("Updating", Truth::False),
    ("Paused", Truth::False),
    ("Deleting", Truth::False),
];

/// The reasons of a condition whose controller could not look at the Node.
const NOT_INSPECTED: [&str; 4] = ["ConnectionDown", "InspectionFailed", "InternalError", "NodeInspectionFailed"];
const NODE_GONE: [&str; 2] = ["NodeDeleted", "NodeNotFound"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Passes,
    /// Nothing in the input says.
    Unseen,
    /// It is unwell, but may recover in time or have another symptom.
    MayFail,
    Fails,
}

/// Whether healthy Machines have it.
pub(super) fn is_normal(symptom: &Symptom) -> bool {
    match symptom {
        Symptom::NodeCondition(name, status) => HEALTHY_NODE.contains(&(name.as_str(), *status)),
        Symptom::MachineCondition(name, status) => {
            HEALTHY_MACHINE.contains(&(name.as_str(), *status))
                || (HEALTH_CONDITIONS.contains(&&**name) && *status == Truth::True)
        }
        _ => false,
    }
}

/// What a Machine that fails the test is like, to follow "if" or "since".
pub(super) fn describe(test: &Test) -> String {
    let lasting = if test.timeout.is_zero() { String::new() } else { format!(" for {:#}", test.timeout) };
    match &test.symptom {
        Symptom::Annotation => format!("it has the annotation {REMEDIATE_MACHINE}"),
        Symptom::Failure => "its status reports a failure".into(),
        Symptom::NodeGone => "its Node is gone".into(),
        Symptom::NoNode => format!("it has no Node{lasting}"),
        Symptom::NodeCondition(name, status) => format!("its Node has {name}={status:?}{lasting}"),
        Symptom::MachineCondition(name, status) => format!("it has {name}={status:?}{lasting}"),
    }
}

pub(super) fn evidence(moment: &Moment, subject: &Subject, test: &Test) -> Evidence {
    let (machine, readiness) = (subject.machine, &moment.readiness);
    let release = moment.view.states.installation.core;
    let is_examined =
        readiness.is_infrastructure_ready && (readiness.is_initialized || subject.tags.is_control_plane());
    let clock = Clock { now: moment.view.states.now, timeout: test.timeout, is_normal: is_normal(&test.symptom) };
    match &test.symptom {
        Symptom::Annotation => shown(subject.tags.is_marked),
        Symptom::Failure => shown(machine.has_failed(release)),
        _ if !is_examined => Evidence::Passes,
        Symptom::MachineCondition(name, status) => machine_condition(subject, name, *status, clock),
        Symptom::NoNode if machine.has_node() => Evidence::Passes,
        Symptom::NoNode => {
            let host = machine.status.conditions.get("InfrastructureReady");
            let host = true_since(host.filter(|_| release.has(Behaviour::StartupCountsFromInfrastructure)));
            clock.since(machine.metadata.creation_timestamp.and_then(|made| Some(made).max(host).max(readiness.since)))
        }
        // Its Node is yet to come, and will be healthy.
        _ if !machine.has_node() => shown(clock.is_normal),
        Symptom::NodeGone => node_gone(machine),
        Symptom::NodeCondition(name, status) => node_condition(machine, name, *status, clock),
    }
}

fn shown(has_symptom: bool) -> Evidence {
    if has_symptom { Evidence::Fails } else { Evidence::Passes }
}

#[derive(Clone, Copy)]
struct Clock {
    now: Timestamp,
    timeout: SignedDuration,
    /// A healthy Machine stays so, and outlasts any timeout.
    is_normal: bool,
}

impl Clock {
    /// For a symptom that is there.
    fn since(self, start: Option<Timestamp>) -> Evidence {
        let is_overdue = start.is_some_and(|start| start.duration_until(self.now) > self.timeout);
        if is_overdue || self.is_normal { Evidence::Fails } else { Evidence::MayFail }
    }

    /// For a symptom of which nothing is known.
    fn unseen(self) -> Evidence {
        if self.is_normal { Evidence::Fails } else { Evidence::Unseen }
    }
}

fn has_reason(condition: &Condition, reasons: &[&str]) -> bool {
    condition.reason.as_deref().is_some_and(|reason| reasons.contains(&reason))
}

/// A condition that tells of the Machine's Node.
fn report_on_node<'m>(machine: &'m Machine, name: &str) -> Option<&'m Condition> {
    machine.latest_condition(name).filter(|it| !has_reason(it, &NOT_INSPECTED))
}

fn node_gone(machine: &Machine) -> Evidence {
    match report_on_node(machine, "NodeHealthy").or(report_on_node(machine, "NodeReady")) {
        Some(report) => shown(has_reason(report, &NODE_GONE)),
        None => Evidence::Unseen,
    }
}

fn node_condition(machine: &Machine, name: &str, status: Truth, clock: Clock) -> Evidence {
    if name == "Ready"
        && let Some(ready) = report_on_node(machine, "NodeReady")
    {
        return if ready.status == status { clock.since(ready.since()) } else { Evidence::Passes };
    }
    let is_summed_up = HEALTHY_NODE.iter().any(|(known, _)| *known == name);
    let Some(summary) = report_on_node(machine, "NodeHealthy").filter(|_| is_summed_up) else { return clock.unseen() };
    match summary.status {
        Truth::True => shown(clock.is_normal),
        // v1beta1 has this only when all four are unknown.
        Truth::Unknown if has_reason(summary, &["NodeConditionsFailed"]) && status == Truth::Unknown => {
            clock.since(summary.since())
        }
        _ => Evidence::MayFail,
    }
}

fn machine_condition(subject: &Subject, name: &str, status: Truth, clock: Clock) -> Evidence {
    let machine = subject.machine;
    if name == "UpToDate" && subject.is_outdated {
        return shown(status == Truth::False);
    }
    if !machine.is_assumed() {
        let condition = machine.latest_condition(name).filter(|it| it.status == status);
        return condition.map_or(Evidence::Passes, |it| clock.since(it.since()));
    }
    if HEALTH_CONDITIONS.contains(&name) && !subject.tags.is_control_plane() {
        Evidence::Passes
    } else {
        clock.unseen()
    }
}
