//! The part of `plan` and `validate` that is about Open Cluster Management.

use super::check::{self, Change, is_part};
use super::departures::Departures;
use super::view::View;
use crate::admit::apply::Mode;
use crate::base::error::Error;
use crate::base::kinds;
use crate::load::manifest::{Object, first_namespace};
use crate::load::request::{CheckOptions, Inputs, Options};
use crate::load::state::State;
use crate::report::Report;

/// Adds what [`super::check()`] reports. Only a command that judges effects shows more than the findings.
/// `applied` has the objects as their appliers leave them.
pub(crate) fn add_to(
    report: &mut Report,
    inputs: &Inputs,
    options: &Options,
    mode: &Mode,
    applied: &State,
    departures: Departures,
) -> Result<(), Error> {
    let departing = departures.all().map(|(object, _)| object);
    if !inputs.files.objects().iter().chain(departing).any(|object| may_bear_on_ocm(object)) {
        return Ok(());
    }
    let options = options_of(options);
    let view = View::of_change(inputs, options.namespace.as_deref(), options.reading.as_ref()).losing(departures);
    let view = view.applied_as(applied);
    let found = check::evaluate(&Change { inputs, options: &options, view: &view, mode }, report.command)?;
    report.admitted &= found.admitted;
    report.ocm_version = found.ocm_version;
    report.findings.extend(found.findings);
    report.assumptions.extend(found.assumptions);
    if report.command.judges_effects() {
        report.operator_resources = found.operator_resources;
        report.deployments = found.deployments;
        report.removals = found.removals;
        report.grpc_host_names = found.grpc_host_names;
        report.imports = found.imports;
        report.kubeconfigs = found.kubeconfigs;
    }
    Ok(())
}

/// Only the stored resources can tell whether a Namespace, Secret or Deployment of another name is theirs.
pub(super) fn may_bear_on_ocm(object: &Object) -> bool {
    is_part(object) || [kinds::NAMESPACE, kinds::SECRET, kinds::DEPLOYMENT].contains(&object.group_kind())
}

pub(super) fn options_of(options: &Options) -> CheckOptions {
    let mut ocm = options.ocm.clone().unwrap_or_default();
    let namespaces = [&ocm.namespace, &options.namespace, &options.default_namespace];
    ocm.namespace = Some(first_namespace(namespaces.map(Option::as_deref)).into());
    ocm
}
