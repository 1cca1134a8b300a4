//! What a refused change would do once it is mended. The change is planned anew, with the refused objects stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use capi_check_schema::path::Lookup;
use rayon::prelude::*;
use serde_json::Value;

use super::fleet::{Fleet, Judged, Scenario};
use crate::admit::apply::{ApiServer, AppliedObject, Mode, Write};
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::load::owners::ClusterKey;
use crate::report::codes::apply::KIND_NOT_SERVED;
use crate::report::{Action, MendedOwner, Moves, OnceMended, OwnerRef, Severity};
use crate::rollout::Outcome;

/// `None` unless a plan has a refused write.
pub(super) fn foresee(fleet: &Fleet, judged: &[Judged]) -> Option<OnceMended> {
    let Fleet { question, admitted, .. } = *fleet;
    let refused: Vec<_> = admitted.writes.iter().filter(|write| write.after.is_none()).collect();
    if refused.is_empty() || !question.plans_a_change() {
        return None;
    }
    let (management, server) = (admitted.management, admitted.server());
    let stored: Vec<_> = refused
        .par_iter()
        .filter_map(|write| as_meant(&server, write, &admitted.appliers.way(&write.manifest, 0).handling.mode))
        .collect();
    let after = admitted.after.with(stored);

    let states = management.with(&after);
    let mended = Scenario::new(question, states, admitted.files);
    let now: BTreeMap<_, _> = judged.iter().map(|it| ((&it.key.namespace, &it.key.name), &it.outcome)).collect();
    let of_cluster = |key: &ClusterKey| {
        let (outcome, reconciled) = fleet.check_in(&mended, key);
        // What still stops the topology will be mended too, and nothing says how.
        let is_stopped = reconciled.findings.iter().any(|finding| finding.severity == Severity::Error);
        let today = now.get(&(&key.namespace, &key.name)).map(|it| moves(it, false)).unwrap_or_default();
        let entry = |(owner, moves): (OwnerRef, Moves)| {
            let differs = moves != today.get(&owner).copied().unwrap_or_default();
            (MendedOwner { namespace: key.namespace.clone(), cluster: key.name.clone(), owner, moves }, differs)
        };
        moves(&outcome, is_stopped).into_iter().map(entry).collect::<Vec<_>>()
    };
    let keys = ClusterKey::all(states);
    let all: Vec<_> = keys.par_iter().filter(|key| fleet.is_in_scope(key)).flat_map_iter(of_cluster).collect();

    let sum = |part: fn(&Moves) -> usize| all.iter().map(|(owner, _)| part(&owner.moves)).sum();
    let total = Moves {
        replace: sum(|it| it.replace),
        delete: sum(|it| it.delete),
        unknown: sum(|it| it.unknown),
        create: sum(|it| it.create),
    };
    Some(OnceMended { total, owners: all.into_iter().filter(|(_, differs)| *differs).map(|(it, _)| it).collect() })
}

/// What the write would store, in the served version that fits it best. A value of the wrong type stays as it was.
fn as_meant(server: &ApiServer, write: &AppliedObject, mode: &Mode) -> Option<Arc<Object>> {
    let AppliedObject { manifest, before, .. } = write;
    let group = manifest.group_kind().group;
    let stored_in = before.iter().map(|before| before.api_version().to_owned());
    let others = stored_in.chain(["v1beta2", "v1beta1"].map(|version| format!("{group}/{version}")));
    let attempt = |api_version: String| {
        let mut value = manifest.parse_intent();
        value.set_at("apiVersion", api_version.into());
        let Write { issues, .. } = server.write(&value, before.as_deref(), mode);
        issues.iter().all(|issue| issue.code != &KIND_NOT_SERVED).then_some((value, issues))
    };
    let (mut value, issues) = attempt(manifest.api_version().into())
        .or_else(|| others.filter_map(attempt).min_by_key(|(_, issues)| issues.len()))?;

    let old = before.as_ref().map(|before| before.parse_intent()).unwrap_or_default();
    let kind_of = |value: &Value| std::mem::discriminant(value);
    let (stored, written) = (Lookup::new(&old), Lookup::new(&value));
    let kept = issues.iter().filter_map(|issue| Some((stored.get(&issue.path)?, written.by_position(&issue.path))));
    for (was, path) in kept.collect::<Vec<_>>() {
        if path.get(&value).is_some_and(|it| kind_of(it) != kind_of(was)) {
            path.put(&mut value, Some(was.clone()));
        }
    }
    let stored = server.dry_merge(&value, before.as_deref(), mode);
    Some(write.storing(stored, server.crds))
}

fn moves(outcome: &Outcome, is_stopped: bool) -> BTreeMap<OwnerRef, Moves> {
    let mut owners: BTreeMap<_, Moves> = BTreeMap::new();
    for owner in &outcome.owners {
        owners.entry(OwnerRef { kind: owner.kind.clone(), name: owner.name.clone() }).or_default().create =
            owner.create;
    }
    for machine in &outcome.machines {
        let moves = owners.entry(machine.owner.clone()).or_default();
        match machine.action {
            Action::Replace => moves.replace += 1,
            Action::Delete => moves.delete += 1,
            Action::Unknown => moves.unknown += 1,
            Action::Keep | Action::Held => moves.unknown += usize::from(is_stopped),
        }
    }
    owners
}
