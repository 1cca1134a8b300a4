//! What a report rests on: the input that could not be read, and what was taken for granted.

use super::admit::Admitted;
use super::question::Question;
use crate::base::kinds::{CLUSTER_CLASS, KUBEADM_CONTROL_PLANE, MACHINE_DEPLOYMENT};
use crate::base::release::Release;
use crate::load::controller_flags::PREFLIGHT_GATE;
use crate::load::installation::{Installation, Provider};
use crate::load::request::{Inputs, Options};
use crate::report::codes::input::{PROVIDER_UPGRADED, UNSUPPORTED_RELEASE};
use crate::report::codes::rollout::PREFLIGHT_CHECK_FAILS;
use crate::report::{Finding, Machine, ReleaseSource, Report};

pub(super) fn add(question: &Question, admitted: &Admitted, inputs: &Inputs, options: &Options, report: &mut Report) {
    for set in inputs.sets() {
        let is_past_commit = options.whole_set && inputs.past().is_some_and(|past| std::ptr::eq(past, set));
        report.findings.extend(set.all_faults().map(|it| if is_past_commit { it.in_past_commit() } else { it }));
    }
    report.findings.extend(inputs.warnings());
    report.findings.extend(crate::migrate::note(&inputs.files));
    // What a base generates is in no input.
    let generated = admitted.management.objects.all().iter().filter(|object| object.file_name().is_empty());
    report.findings.extend(generated.filter_map(|object| object.fault()));
    let installation = &admitted.management.installation;
    report.findings.extend([installation.core, installation.kubeadm].into_iter().filter_map(unsupported));
    if question.judges_machines() {
        let (assumptions, warnings) = installation.caveats_of_providers(&admitted.after);
        report.assumptions.extend(assumptions);
        report.findings.extend(warnings);
    }
    let upgraded = |step| Finding::new(&PROVIDER_UPGRADED, format!("this is planned as an upgrade of {step}"));
    report.findings.extend(installation.upgrade.steps.iter().map(upgraded));
    let mut reasons = report.machines.iter().flat_map(|machine| &machine.reasons);
    let fails_preflight = reasons.any(|reason| reason.code == PREFLIGHT_CHECK_FAILS.name);
    report.assumptions.extend(assumptions(question, admitted, inputs, fails_preflight));
    report.assumptions.extend(of_in_place_gate(installation, report));
    report.assumptions.extend(admitted.assumptions.iter().cloned());
    report.assumptions.sort();
    report.assumptions.dedup();
}

fn of_in_place_gate(installation: &Installation, report: &Report) -> Option<String> {
    let is_assumed = |machine: &Machine| {
        let is_of_plane = machine.owner.kind == KUBEADM_CONTROL_PLANE.name;
        let is_unseen = |provider| installation.flags(provider).is_none();
        machine.update_in_place
            && (is_of_plane || machine.owner.kind == MACHINE_DEPLOYMENT.name)
            && (is_unseen(Provider::Core) || (is_of_plane && is_unseen(Provider::KubeadmControlPlane)))
    };
    let text =
        "The gate InPlaceUpdates is on, since an extension is registered. No controller's Deployment shows that.";
    report.machines.iter().any(is_assumed).then(|| text.into())
}

fn unsupported(release: Release) -> Option<Finding> {
    (!release.is_supported()).then(|| {
        let (oldest, newest) = (Release::OLDEST, Release::NEWEST);
        let message = format!("there are rules for {oldest} to {newest}; the nearest were used for {release}");
        Finding::new(&UNSUPPORTED_RELEASE, message).with_help("check the answer against that release's notes")
    })
}

fn assumptions(
    question: &Question,
    admitted: &Admitted,
    inputs: &Inputs,
    fails_preflight: bool,
) -> impl Iterator<Item = String> {
    let installation = &admitted.management.installation;
    let sees_container = installation.flags(Provider::Core).is_some_and(|flags| !flags.is_partial);
    let has = |kind| !admitted.after.of_kind(kind).is_empty();
    let has_classes = has(CLUSTER_CLASS);
    let has_unreconciled_class = admitted.after.of_kind(CLUSTER_CLASS).iter().any(|class| class.status().is_null());
    [
        (
            installation.source == ReleaseSource::Assumed,
            "Nothing shows the Cluster API release, so it is the newest that stores the API version in use.",
        ),
        (
            !installation.kubeadm_is_known && has(KUBEADM_CONTROL_PLANE),
            "The kubeadm providers are at the core provider's version.",
        ),
        (
            has_classes && installation.gate(Provider::Core, "ClusterTopology").is_none(),
            "Feature gates that the input needs, such as ClusterTopology, are on.",
        ),
        (
            fails_preflight && !sees_container && installation.gate(Provider::Core, PREFLIGHT_GATE).is_none(),
            "The gate MachineSetPreflightChecks is on, as it is by default.",
        ),
        (has_unreconciled_class, "A class with no status is reconciled from its spec."),
        (
            question.judges_machines() && (has_classes || has(KUBEADM_CONTROL_PLANE) || has(MACHINE_DEPLOYMENT)),
            "Providers store their templates as written.",
        ),
        (admitted.management.mixes_moments, "Where the states give an object's status twice, the newer counts."),
        (inputs.base.is_some(), "The base is fully rolled out, and nothing else has edited its objects."),
    ]
    .into_iter()
    .filter(|(holds, _)| *holds)
    .map(|(_, text)| text.to_owned())
}
