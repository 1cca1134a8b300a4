//! Which patch took away, or did not make, the place that a later one needs.

use super::pointer::Missing;
use super::{Scope, Trace};
use crate::load::model::{Op, Operation, Patch};
use crate::topology::blueprint::ClassTemplate;

/// A clause for the help of the failure of `failing`.
pub(super) fn of(
    scope: &Scope,
    template: &ClassTemplate,
    trace: &Trace,
    failing: &Operation,
    missing: &Missing,
) -> Option<String> {
    let (target, reference, lacking) = (scope.target?, &template.reference, &missing.pointer);
    let mut operations: Vec<(&Patch, &Operation)> = Vec::new();
    for patch in &scope.inputs.blueprint.class().patches {
        let selecting =
            patch.definitions.iter().filter(|it| it.selector.matches(&reference.api_version, &reference.kind, target));
        operations.extend(selecting.flat_map(|it| &it.json_patches).map(|operation| (patch, operation)));
    }
    let (earlier, later) = operations.split_at(operations.iter().position(|(_, it)| it.path == failing.path)?);
    let is_off = |patch: &Patch| trace.disabled.iter().any(|(off, _)| off.name == patch.name);
    let is_at_or_above =
        |it: &Operation| lacking.strip_prefix(&it.pointer).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    let makes_it = |it: &Operation| {
        let lacks_it = |value: &serde_json::Value| value.pointer(&lacking[it.pointer.len()..]).is_none();
        it.op != Op::Remove && is_at_or_above(it) && !it.value.as_ref().is_some_and(lacks_it)
    };

    let last = earlier.iter().rposition(|(patch, it)| is_at_or_above(it) && !is_off(patch));
    let since = &earlier[last.map_or(0, |at| at + 1)..];
    if let Some((patch, operation)) = since.iter().rfind(|(_, it)| makes_it(it)) {
        return Some(format!("patch {:?} writes {}, but is not enabled here", patch.name, operation.pointer));
    }
    if let Some((patch, operation)) = last.map(|at| earlier[at]) {
        return Some(match operation.op {
            Op::Remove => format!("patch {:?} has removed {}", patch.name, operation.pointer),
            Op::Add | Op::Replace => format!("patch {:?} has written {} without it", patch.name, operation.pointer),
        });
    }
    let (patch, _) = later[1..].iter().find(|(_, it)| it.op == Op::Add && it.pointer == *lacking)?;
    Some(format!("patch {:?} adds it only later: change the order", patch.name))
}
