//! Settings of a Klusterlet that do nothing, or nothing once the agent has registered.

use super::agent_rules::passed_annotations;
use super::context::AgentContext;
use super::registration::has_multiple_hubs;
use crate::load::field_error::FieldError;
use crate::ocm::resource::Klusterlet;
use crate::ocm::spec::{AddonAuth, Driver, KlusterletSpec};
use crate::report::Report;
use crate::report::codes::ocm::IGNORED_SETTING;

pub(super) fn check(context: &AgentContext, report: &mut Report) {
    let (new, block) = (&context.new, &context.new.spec.registration);
    let gates = new.registration_gates();
    context.check_resources(report);
    check_unused_images(context, report);
    if context.operators.new.version.is_covered {
        context.ignores(report, &block.cluster_labels, "nothing reads it, so label the ManagedCluster on the hub");
    }
    for server in new.spec.external_servers.iter() {
        context.ignores(report, &server.ca_bundle, "the agent registers the authority of its own connection");
    }
    if !has_multiple_hubs(new) {
        context.ignores(report, &block.local_secrets, "the gate MultipleHubs is off");
    }
    if !block.driver.auth.is(Driver::AwsIrsa) {
        context.ignores(report, &block.driver.arns, "the driver is not awsirsa");
    }
    if !gates.is_on("ClusterClaim") && !gates.is_on_if_known("ClusterProperty") {
        let cause = "the gates ClusterClaim and ClusterProperty are off";
        context.ignores(report, &block.max_custom_claims, cause);
        context.ignores(report, &block.reserved_claim_suffixes, cause);
    }
    if !gates.is_on("AddonManagement") {
        context.ignores(report, &block.addon_auth, "the gate AddonManagement is off");
    }
    if !block.addon_auth.is(AddonAuth::Token) {
        context.ignores(report, &block.addon_token_seconds, "the add-ons' authType is not token");
    }
}

/// The chart sets all three images, so only an upgrade that raises none of those in use is a mistake.
fn check_unused_images(context: &AgentContext, report: &mut Report) {
    let (Some(old), new) = (context.old.as_ref().map(|old| &old.spec), &context.new.spec) else { return };
    let images = |spec: &KlusterletSpec| {
        [&spec.singleton_image, &spec.registration_image, &spec.work_image].map(|image| image.text().to_owned())
    };
    let (was, is) = (images(old), images(new));
    let changes = [0, 1, 2].map(|index| was[index] != is[index]);
    match (old.is_singleton(), new.is_singleton(), changes) {
        (false, false, [true, false, false]) => {
            context.ignores(report, &new.singleton_image, "only the singleton modes use this image");
        }
        (true, true, [false, registration, work]) => {
            for (_, image) in
                [(registration, &new.registration_image), (work, &new.work_image)].iter().filter(|it| it.0)
            {
                context.ignores(report, image, "the singleton modes use imagePullSpec");
            }
        }
        _ => {}
    }
}

/// For an agent whose ManagedCluster exists already. It writes these settings only when it creates that.
pub(super) fn check_first_registration(context: &AgentContext, report: &mut Report) {
    let (Some(old), new) = (&context.old, &context.new) else { return };
    let mut say = |path, what: &str| {
        let message = format!("the ManagedCluster keeps the {what} of the agent's first registration");
        let issue = FieldError::new(&IGNORED_SETTING, path, message);
        context.raise(report, issue.help("make the same change to the ManagedCluster on the hub"));
    };
    if passed_annotations(old) != passed_annotations(new) {
        say(new.spec.registration.cluster_annotations.path.clone(), "annotations");
    }
    if urls(old) != urls(new) {
        say(new.spec.external_servers.path.clone(), "URLs");
    }
}

fn urls(resource: &Klusterlet) -> Vec<&str> {
    resource.spec.external_servers.iter().map(|server| server.url.text()).collect()
}
