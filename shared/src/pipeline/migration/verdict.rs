//! Whether a plan shows that a migration changes nothing.

use std::collections::{BTreeMap, HashSet};

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, Kind};
use crate::load::api::go_types::is_cluster_apis_own;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::Options;
use crate::load::state::State;
use crate::pipeline::namespaces;
use crate::report::codes::migration::{MIGRATION_NOT_PROVED, MIGRATION_REVIEW};
use crate::report::codes::scope::NOTHING_CHECKED;
use crate::report::{Action, Change, Finding, Machine, ObjectRef, Report, Severity, Update, UpdateAction};

/// By namespace and name.
type Clusters = HashSet<(String, String)>;

pub(super) fn not_proved(cause: impl std::fmt::Display) -> Finding {
    Finding::new(&MIGRATION_NOT_PROVED, format!("the migration is not proved: {cause}"))
}

/// For the error that the new class gives a Cluster with these choices, of which one is an empty text or a zero.
pub(super) fn stops_when(choices: &str, error: &Finding) -> Finding {
    let message = format!("a Cluster in which {choices} would no longer reconcile: {}", error.message);
    let help = "make the variable's schema refuse that value, or guard the patch with enabledIf";
    Finding { source: error.source.clone(), ..Finding::new(&MIGRATION_REVIEW, message).with_help(help) }
}

pub(super) fn stays(machine: &Machine) -> bool {
    machine.action == Action::Keep && machine.scheduled_for.is_none() && !machine.update_in_place
}

/// Why `plan` is no proof. For a plan against what runs, `running` has that of the old files, whose own effects are
/// not the migration's, and the Clusters that count. `describe` names a Cluster.
pub(super) fn faults(
    plan: &Report,
    running: Option<(&Report, &Clusters)>,
    describe: &dyn Fn(&str, &str) -> String,
) -> Vec<Finding> {
    let before = running.map(|(before, _)| before);
    let counts =
        |namespace: &str, name: &str| running.is_none_or(|(_, it)| it.contains(&(namespace.into(), name.into())));
    let mut faults = refusals(plan, before);

    // One Cluster is named for each cause.
    let mut causes = BTreeMap::new();
    let mut note = |cause: String, namespace: &str, cluster: &str, changes: &[Change], help: Option<String>| {
        causes.entry(cause.clone()).or_insert_with(|| {
            let source = changes.iter().find_map(|change| change.cause.as_ref()?.source.clone());
            Finding { source, help, ..not_proved(format_args!("for {}, {cause}", describe(namespace, cluster))) }
        });
    };
    let gone_anyway = before.iter().flat_map(|it| &it.machines).filter(|it| !stays(it) && it.action != Action::Unknown);
    let gone_anyway: HashSet<_> = gone_anyway.map(|it| (&it.namespace, &it.name, it.action)).collect();
    let mut behind = 0;
    for machine in plan.machines.iter().filter(|it| !stays(it) && counts(&it.namespace, &it.cluster)) {
        if gone_anyway.contains(&(&machine.namespace, &machine.name, machine.action)) {
            behind += 1;
            continue;
        }
        let fate = if machine.action == Action::Unknown { "may go" } else { "does not stay" };
        let reason = machine.reasons.first();
        let (message, changes) = reason.map_or(("", &[][..]), |it| (it.message.as_str(), &it.changes[..]));
        let cause = format!("a Machine of the {} {fate}: {message}{}", machine.owner.kind, fields(changes));
        note(cause, &machine.namespace, &machine.cluster, changes, reason.and_then(|it| it.help.clone()));
    }
    let made_anyway: HashSet<_> = before.iter().flat_map(|it| &it.updates).filter_map(place).collect();
    for update in plan.updates.iter().filter(|it| it.action != UpdateAction::Update || !it.changes.is_empty()) {
        let Some(at @ (namespace, cluster, _)) = place(update) else { continue };
        if counts(namespace, cluster) && !made_anyway.contains(&at) {
            let cause = format!("the generated {} is not the same{}", update.object.kind, fields(&update.changes));
            note(cause, namespace, cluster, &update.changes, None);
        }
    }
    faults.extend(causes.into_values());
    if behind > 0 {
        let message =
            format!("{behind} of the running Machines go under the old files too, so the proof leaves them out");
        faults.push(Finding::new(&MIGRATION_REVIEW, message).with_help("let the cluster catch up before you migrate"));
    }
    faults
}

/// The errors and blind spots that bear on what is migrated.
fn refusals(plan: &Report, before: Option<&Report>) -> Vec<Finding> {
    let refused = plan.updates.iter().filter(|it| it.action == UpdateAction::Refused && it.cluster.is_none());
    let refused: Vec<_> =
        refused.map(|it| &it.object).filter(|it| is_cluster_apis_own(Kind::of(&it.api_version, &it.kind))).collect();
    let essence = |it: &Finding| (it.code.clone(), it.message.clone(), it.object.as_ref().map(|it| it.name.clone()));
    let old: HashSet<_> = before.iter().flat_map(|it| &it.findings).map(essence).collect();
    let counts = |it: &&Finding| match it.severity {
        // Whether anything was covered is asked of all the plans together.
        _ if it.is(&NOTHING_CHECKED) => false,
        Severity::Error if it.object.as_ref().is_none_or(|object| refused.contains(&object)) => true,
        Severity::Error => !it.preexisting && !old.contains(&essence(it)),
        Severity::Warning => it.blind_spot,
        Severity::Note => false,
    };
    let reworded = |it: &Finding| Finding {
        code: MIGRATION_NOT_PROVED.name.into(),
        severity: Severity::Error,
        blind_spot: false,
        preexisting: false,
        message: not_proved(format_args!("{} ({})", it.message, it.code)).message,
        ..it.clone()
    };
    let mut faults: Vec<_> = plan.findings.iter().filter(counts).map(reworded).collect();
    if faults.is_empty() {
        faults.extend(refused.iter().map(|it| not_proved(format_args!("{} {} is refused", it.kind, it.name))));
    }
    faults
}

/// The objects of the files, but for classes, that would not be stored as they were.
pub(super) fn altered(plan: &Report) -> impl Iterator<Item = Finding> {
    let edited = plan.updates.iter().filter(|it| it.cluster.is_none() && it.action == UpdateAction::Update);
    edited.filter(|it| it.object.kind != CLUSTER_CLASS.name).filter_map(|update| {
        // Go does not write an empty spec.
        let change = update.changes.iter().find(|it| it.to.is_some() || it.from.as_deref() != Some(&json!({})))?;
        let ObjectRef { kind, name, .. } = &update.object;
        let source = change.cause.as_ref().and_then(|cause| cause.source.clone());
        Some(Finding { source, ..not_proved(format_args!("{kind} {name} is not stored as before ({})", change.path)) })
    })
}

/// The namespace, Cluster and role of a generated object.
fn place(update: &Update) -> Option<(&str, &str, Option<&str>)> {
    Some((&update.object.namespace, update.cluster.as_deref()?, update.role.as_deref()))
}

fn fields(changes: &[Change]) -> String {
    changes.first().map(|change| format!(" ({})", change.path)).unwrap_or_default()
}

/// A class is proved only by a Cluster of its own that was planned.
pub(super) fn uncovered<'a>(
    class: &Object,
    mut clusters: impl Iterator<Item = &'a Object>,
    plan: &Report,
) -> Option<Finding> {
    let is_planned = |cluster: &Object| {
        plan.owners.iter().any(|it| it.namespace == cluster.namespace() && it.cluster == cluster.name())
    };
    (!clusters.any(is_planned)).then(|| {
        let message = not_proved("no Cluster could be made from this class").message;
        FieldError::new(&MIGRATION_NOT_PROVED, FieldPath::of("metadata.name"), message)
            .help("give all its templates with -f or --state and its placeholders with --var, and see what `validate` says of it")
            .on(class)
    })
}

/// The Clusters of the state that the files hold, belong to, or have a class or a template of.
pub(super) fn reached(files: &Manifests, state: &Manifests, options: &Options) -> Clusters {
    let [files, state] = [files, state].map(|set| State::new(namespaces::defaulted(set, options)));
    let templates: HashSet<_> =
        files.all().iter().filter(|it| it.group_kind().is_template()).map(|it| it.name()).collect();
    let uses_template = |it: &Object| !templates.is_empty() && names_any(&it.spec(), &templates);
    let classes = state.of_kind(CLUSTER_CLASS).iter().filter(|it| files.counterpart(it).is_some() || uses_template(it));
    let classes: HashSet<_> = classes.map(|it| it.name()).collect();
    let is_reached = |cluster: &Object| {
        let spec = cluster.spec();
        files.counterpart(cluster).is_some()
            || ["topology.class", "topology.classRef.name"].iter().any(|path| classes.contains(spec.str_at(path)))
            || state
                .of_cluster(cluster.namespace(), cluster.name())
                .iter()
                .any(|it| files.counterpart(it).is_some() || uses_template(it))
    };
    state
        .of_kind(CLUSTER)
        .iter()
        .filter(|it| is_reached(it))
        .map(|it| (it.namespace().into(), it.name().into()))
        .collect()
}

/// Providers keep their references in fields of their own, so any text may be one.
fn names_any(value: &Value, names: &HashSet<&str>) -> bool {
    match value {
        Value::String(text) => names.contains(text.as_str()),
        Value::Array(items) => items.iter().any(|item| names_any(item, names)),
        Value::Object(fields) => fields.values().any(|field| names_any(field, names)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
