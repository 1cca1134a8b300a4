//! Classes on their generated Clusters: what `validate` finds, and the Cluster that `render` is asked for.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use super::admit::Admitted;
use super::fleet::Fleet;
use super::load::{Files, Management};
use super::question::{Question, VALIDATE};
use super::sample_plan;
use crate::base::error::Error;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS};
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Inputs, Options};
use crate::report::codes::classes::{CLASS_ALWAYS_FAILS, CLASS_MAY_FAIL};
use crate::report::codes::topology::{GENERATED_OBJECT_REFUSED, PATCH_FAILED, PATCH_PATH_UNKNOWN};
use crate::report::{Finding, Generated, ObjectRef, Report};
use crate::topology::{Controller, Purpose, Samples, sample_prefix};

/// Clusters for each ClusterClass in `manifests`, whose templates are there or in the state.
pub(super) fn generate(manifests: &Manifests, inputs: &Inputs, options: &Options) -> Result<Vec<Samples>, Error> {
    let (files, deleted) =
        (manifests.objects().iter().filter(|it| !it.is(CLUSTER)).cloned().collect(), Manifests::default());
    let inputs = Inputs { files, deleted, base: None, previous: None, ..inputs.clone() };
    // The Clusters show the release too.
    let whole = Files::load(&VALIDATE, &Inputs { files: manifests.clone(), ..inputs.clone() }, options);
    let management = Management::load(&VALIDATE, &whole, &inputs, options, None)?;
    let files = Files::load(&VALIDATE, &inputs, options);
    let admitted = Admitted::apply(&VALIDATE, &management, &files, &inputs, options)?;
    let controller = Controller::new(admitted.states(), admitted.files, VALIDATE.purpose);
    Ok(admitted.files.of_kind(CLUSTER_CLASS).par_iter().filter_map(|class| controller.try_class(class)).collect())
}

/// Adds what generated Clusters show of the classes: of all in the files, or in a plan of those that have no others.
pub(super) fn add_findings(fleet: &Fleet, report: &mut Report) {
    let Fleet { question, admitted, controller, .. } = fleet;
    let mut findings: Vec<Finding> = match question.purpose {
        Purpose::Findings => {
            let stored =
                admitted.writes.iter().filter(|it| it.manifest.is(CLUSTER_CLASS)).filter_map(|it| it.after.as_ref());
            Vec::from_iter(stored).par_iter().flat_map_iter(|it| controller.findings_on(it)).collect()
        }
        Purpose::Changes if question.plans_a_change() => {
            let classes = admitted.after.of_kind(CLUSTER_CLASS).par_iter();
            classes
                .filter(|it| controller.is_edited_and_unused(it))
                .flat_map_iter(|it| sample_plan::of(fleet, it))
                .collect()
        }
        _ => return,
    };
    drop_those_told_better(&mut findings, &report.findings);
    report.findings.extend(findings);
}

/// A real Cluster that fails in the same place says it better, and so does the lint of a failing operation's path.
fn drop_those_told_better(of_samples: &mut Vec<Finding>, others: &[Finding]) {
    let failures = others.iter().filter(|it| it.is(&PATCH_FAILED) || it.is(&GENERATED_OBJECT_REFUSED));
    let failed: HashSet<_> = failures.filter_map(|it| it.source.as_ref()).collect();
    let linted: HashSet<_> = others.iter().filter(|it| it.is(&PATCH_PATH_UNKNOWN)).filter_map(operation_of).collect();
    of_samples.retain(|finding| {
        let is_told = finding.source.as_ref().is_some_and(|it| failed.contains(it));
        let is_explained = || operation_of(finding).is_some_and(|it| linted.contains(&it));
        if finding.is(&CLASS_MAY_FAIL) {
            return !is_told && !is_explained();
        }
        !(finding.is(&CLASS_ALWAYS_FAILS) && is_told)
    });
}

/// The class and the entry of `jsonPatches` that a finding is about. It points at the entry, or at its `path`.
fn operation_of(finding: &Finding) -> Option<(&ObjectRef, &str)> {
    let field = finding.path.as_deref()?;
    Some((finding.object.as_ref()?, field.strip_suffix(".path").unwrap_or(field)))
}

/// The inputs with the generated Cluster that `options` names, if the objects of one are asked for.
pub(super) fn with_chosen<'i>(
    question: &Question,
    inputs: &'i Inputs,
    options: &Options,
) -> Result<Cow<'i, Inputs>, Error> {
    let Some(name) = options.cluster.as_deref().filter(|_| question.purpose == Purpose::Objects) else {
        return Ok(Cow::Borrowed(inputs));
    };
    let is_its_class = |it: &Object| it.is(CLUSTER_CLASS) && name.starts_with(&sample_prefix(it.name()));
    let is_real = inputs.sets().flat_map(Manifests::objects).any(|it| it.is(CLUSTER) && it.name() == name);
    if is_real || !inputs.files.objects().iter().any(|it| is_its_class(it)) {
        return Ok(Cow::Borrowed(inputs));
    }
    let samples = generate(&inputs.files, inputs, options)?.into_iter().flat_map(|it| it.clusters);
    let chosen: Manifests = samples.map(|it| it.cluster).filter(|cluster| cluster.name() == name).collect();
    Ok(Cow::Owned(Inputs { files: [inputs.files.clone(), chosen].into_iter().collect(), ..inputs.clone() }))
}

/// Puts the Cluster that was added to the user's `own` manifests before its objects.
pub(super) fn show_chosen(own: &Manifests, all: &Manifests, report: &mut Report) {
    let shown = all.objects().iter().skip(own.objects().len());
    let shown = shown.map(|it| Generated { cluster: it.name().into(), role: "cluster".into(), object: it.parse() });
    report.objects.splice(..0, shown);
}
