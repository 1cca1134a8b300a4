//! What the operator's own release means for a resource: fields and images that are too new or too old for it.

use super::context::CheckContext;
use super::pod::Pod;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::ocm::release::OcmRelease::{self, Main, V1_0, V1_1, V1_2, V1_3};
use crate::ocm::release::Version;
use crate::ocm::spec::OcmSpec;
use crate::report::Report;
use crate::report::codes::ocm::IGNORED_SETTING;
use crate::report::codes::ocm_rules::{IMAGE_TOO_OLD, UNKNOWN_OPERATOR_CHANGE};
use crate::report::codes::variables::NOT_CHECKED;

/// Flags that the operator passes, and the release from which the components know them.
const FLAGS: [(&str, OcmRelease); 7] = [
    ("--image-pull-secret-name", Main),
    ("--tls-min-version", V1_3),
    ("--addon-kubeclient-registration-auth", V1_2),
    ("--addon-token-expiration-seconds", V1_2),
    ("--import-renderers", V1_1),
    ("--hub-kube-api-qps", V1_0),
    ("--reserved-cluster-claim-suffixes", V1_0),
];

/// False when the operator gets to no Deployment.
pub(super) fn check(context: &CheckContext<impl OcmSpec>, report: &mut Report) -> bool {
    let (new, operator) = (&context.new, &context.operators.new);
    if let Some(doubt) = context.operators.doubt.filter(|_| context.old.is_some()) {
        let message = format!("every Deployment counts as restarting: {}", doubt.cause);
        let issue = FieldError::new(&UNKNOWN_OPERATOR_CHANGE, new.kind.path.clone(), message);
        context.raise(report, issue.help(doubt.remedy));
    }
    if operator.is_scaled_to_zero {
        let message = "the operator is scaled to zero, so no change is applied until it runs again";
        context.say(report, &IGNORED_SETTING, &new.kind.path, message);
    }
    // A newer CRD may have filled the others in.
    for path in new.too_new.keys().filter(|path| path.get(new.object.value()).is_some()) {
        let message = format!("the operator {} does not know this field", operator.version.name);
        context.say(report, &IGNORED_SETTING, path, message);
    }
    for path in context.changed_unknown_fields() {
        let message = "no rule knows this field, so every Deployment counts as restarting";
        context.say(report, &NOT_CHECKED, path, message);
    }
    for finding in &operator.tls.findings {
        // The resources of one operator share its profile.
        if !report.findings.contains(finding) {
            report.findings.push(finding.clone());
        }
    }
    !operator.tls.stops_operator()
}

/// Warns of each pod whose image is of a release that lacks one of its flags.
pub(super) fn check_images(context: &CheckContext<impl OcmSpec>, pods: &[Pod], report: &mut Report) {
    let operator = &context.operators.new;
    for pod in pods.iter().filter(|_| !operator.is_release_assumed) {
        let Some(image) = Version::of_image(pod.template.str_at("image")).filter(|it| it.is_covered) else { continue };
        let is_lacking = |(flag, since): &&(&str, OcmRelease)| image.rules < *since && pod.template["args"].has(flag);
        let Some((flag, _)) = FLAGS.iter().find(is_lacking) else { continue };
        let message = format!(
            "the new pods of {}-{} exit: the operator {} passes {flag}, which the image of {} does not know",
            context.new.name(),
            pod.suffix,
            operator.version.name,
            image.name
        );
        let issue = FieldError::new(&IMAGE_TOO_OLD, pod.image_field.clone(), message);
        context.raise(report, issue.help("raise the image in the same change as the operator"));
    }
}
