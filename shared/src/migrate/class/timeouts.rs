//! The two timeouts that leave their parents, so that a patch of a parent no longer reaches them, or newly does.

use super::operation::{Operation, Source, Step, get, lasting};
use super::translation::Subject;
use crate::load::model::Op;
use crate::migrate::formula::{ALWAYS, Formula};
use crate::migrate::go_template::Skeleton;

/// Where v1beta1 has each, and where v1beta2 does.
const MOVES: [(&str, &str); 3] = [
    (
        "clusterConfiguration.apiServer.timeoutForControlPlane",
        "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    ),
    (
        "clusterConfiguration.apiServer.timeoutForControlPlane",
        "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    ),
    ("joinConfiguration.discovery.timeout", "joinConfiguration.timeouts.tlsBootstrapSeconds"),
];

/// Adds the last steps that give each timeout the value which the old patches left it with.
pub(super) fn restore(subject: &Subject, steps: &mut Vec<Step>, end: usize) {
    for (old, new) in MOVES {
        let (old, new) = (subject.in_config(old), subject.in_config(new));
        let reaches_new = |step: &Step| step.operations.iter().any(|operation| new.starts_with(&operation.pointer));
        let literal = |value: Option<&serde_json::Value>| value.cloned().map_or(Source::Nothing, Source::Literal);

        // Each write's condition and value, whether it arrives by itself, and the index of the step after it.
        let mut writes = vec![(&ALWAYS, literal(get(&subject.stored, &new)), true, 0)];
        for (index, step) in steps.iter().enumerate() {
            let Some(written) = step.written.map(Operation::read).filter(|it| old.starts_with(&it.pointer)) else {
                continue;
            };
            let direct = step.operations.iter().find(|operation| operation.pointer == new);
            let content = match &written.source {
                Source::Template(template) => Skeleton::of(template).root.map(|root| root.value).unwrap_or_default(),
                _ => written.content,
            };
            // A duration that is not known has been reported, and stays where it is.
            let within =
                || literal(get(&subject.converted(&written.pointer, content), &new).filter(|it| it.is_number()));
            writes.push((&step.when, direct.map_or_else(within, |it| it.source.clone()), reaches_new(step), index + 1));
        }

        let lasts = lasting(&writes.iter().map(|(when, ..)| *when).collect::<Vec<_>>());
        let mut added = Vec::new();
        for ((_, source, arrives, next), when) in writes.into_iter().zip(lasts) {
            let is_lost = Formula::any(steps[next..].iter().filter(|step| reaches_new(step)).map(|it| it.when.clone()));
            let when = match (arrives, &source) {
                (true, Source::Nothing) => continue,
                (true, _) => when & is_lost,
                (false, _) => when,
            };
            let op = if source == Source::Nothing { Op::Remove } else { Op::Add };
            let operations = vec![Operation { op, ..Operation::add(new.clone(), source) }];
            added.extend(when.is_possible().then_some(Step { patch: end, when, written: None, operations }));
        }
        steps.extend(added);
    }
}
