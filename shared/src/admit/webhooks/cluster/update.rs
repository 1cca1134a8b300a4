//! What an update may do to a topology: its version, and its class.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::VERSION;
use super::upgrade;
use crate::admit::webhooks::ClassEntry;
use crate::admit::webhooks::class::incompatibilities;
use crate::admit::webhooks::rules::skips_minor;
use crate::admit::webhooks::validation::{Checked, Validation, annotation_path};
use crate::base::json::Json;
use crate::base::labels::SKIP_VERSION_CHECK;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::model::{Class, KubernetesVersion, Topology};
use crate::report::codes::admission::{
    CLASS_UNAVAILABLE, IMMUTABLE_FIELD, INCOMPATIBLE_CLASS, VERSION_CHECK_DISABLED, VERSION_DOWNGRADE,
};

const SKIP_CLASS_CHECK: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check";

pub(super) fn check(validation: &mut Validation, topology: &Topology, entry: &ClassEntry, old: &Value) -> Checked {
    let Some(old_class) = Topology::class_key(old) else {
        if validation.annotation(SKIP_CLASS_CHECK).is_none() {
            let issue = FieldError::new(
                &IMMUTABLE_FIELD,
                topology.class_path.clone(),
                "an existing Cluster cannot take a class",
            );
            validation.push(
                issue.help(format!("create a new Cluster, or adopt this one with the annotation {SKIP_CLASS_CHECK}")),
            );
        }
        return Ok(());
    };
    if validation.annotation(SKIP_VERSION_CHECK).is_some() {
        let message = "changes of the version are not checked while this annotation is set";
        validation.push(FieldError::new(&VERSION_CHECK_DISABLED, annotation_path(SKIP_VERSION_CHECK), message));
    } else if let [Some(from), Some(to)] =
        [old.str_at(VERSION), &topology.version].map(KubernetesVersion::parse_tolerant)
    {
        check_version_step(validation, &entry.class, old, &from, &to);
    }
    if old_class != (&topology.class_namespace, &topology.class_name) {
        check_rebase(validation, topology, entry, old, old_class.1);
    }
    Ok(())
}

fn check_version_step(
    validation: &mut Validation,
    class: &Class,
    old: &Value,
    from: &KubernetesVersion,
    to: &KubernetesVersion,
) {
    if from == to {
        return;
    }
    let ceiling = from.two_minors_up();
    let (goes_down, reaches_ceiling) = if validation.has(Behaviour::VersionStepsIgnoreSuffixes) {
        (to.numbers() < from.numbers(), to.numbers() >= ceiling.numbers())
    } else {
        (to.precedence_with_build(from).is_some_and(|order| order.is_lt()), to.precedence(&ceiling).is_ge())
    };
    let plans_steps = !class.kubernetes_versions.is_empty() || class.upgrade_extension.is_some();
    if goes_down {
        let issue = FieldError::new(
            &VERSION_DOWNGRADE,
            FieldPath::of(VERSION),
            format!("the version cannot go down from {from} to {to}"),
        );
        validation.push(issue.help(format!("use {from} or later")));
    } else if reaches_ceiling && !plans_steps {
        validation.push(skips_minor(FieldPath::of(VERSION), from, to));
    } else if validation.has(Behaviour::UpgradeBlocksPatchVersions) || to.minor() > from.minor() {
        upgrade::check_has_finished(validation, old, from);
    }
}

fn check_rebase(validation: &mut Validation, topology: &Topology, entry: &ClassEntry, old: &Value, old_name: &str) {
    let path = &topology.class_path;
    let refusal = |fault: String, help: &str| {
        let message = format!("the Cluster cannot move from class {old_name} to {}: {fault}", entry.class.name);
        FieldError::new(&CLASS_UNAVAILABLE, path.clone(), message).help(help)
    };
    let Some(before) = validation.context.class_of(old).and_then(|class| validation.context.class(&class).ok()) else {
        let help = "the webhook compares the two: supply the old class, and delete it only once no Cluster uses it";
        return validation.push(refusal(format!("{old_name} is not in the input"), help));
    };
    if let Some(unready) = [&before, entry].into_iter().find(|entry| !validation.can_use(entry)) {
        return validation.push(refusal(format!("{} is not ready", unready.class.name), "mend that class first"));
    }
    for (place, fault) in incompatibilities(&before.class, &entry.class, validation.release) {
        let message = format!("the Cluster cannot move from class {old_name} to {}: {place} {fault}", entry.class.name);
        let issue =
            FieldError::new(&INCOMPATIBLE_CLASS, path.clone(), message).related(place, "the new class's template");
        validation.push(issue.help("choose a class with the same kinds of template, or create a new Cluster"));
    }
}
