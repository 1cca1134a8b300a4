//! The hub's registration drivers: who drops off when one goes, and what keeps one from starting.

use capi_check_go::re2;

use super::context::HubContext;
use super::{grpc, pasting};
use crate::load::field_error::FieldError;
use crate::ocm::spec::{Driver, HubDriver, Located, OcmSpec, Word};
use crate::ocm::types::MANAGED_CLUSTER;
use crate::report::Report;
use crate::report::codes::ocm_rules::{AGENTS_CUT_OFF, DRIVER_MISCONFIGURED};

pub(super) fn check(context: &HubContext, report: &mut Report) {
    check_removals(context, report);
    check_grpc_names(context, report);
    for driver in context.new.spec.registration.drivers.iter().filter(|driver| driver.auth.is(Driver::AwsIrsa)) {
        check_aws(context, driver, report);
    }
}

fn check_removals(context: &HubContext, report: &mut Report) {
    let Some(old) = &context.old else { return };
    let new = &context.new.spec.registration;
    for &driver in Driver::ALL.iter().filter(|&&driver| old.spec.registration.runs(driver) && !new.runs(driver)) {
        let Some(agents) = agents(context) else { return };
        let outcome = match driver {
            Driver::Csr => "nothing approves their renewals, so each drops off when its certificate expires",
            Driver::Grpc => "the gRPC server is deleted, so they drop off at once",
            Driver::AwsIrsa => "they keep their IAM roles, which nothing cleans up any more, and no other can join",
        };
        let word = driver.word();
        let cause = if old.spec.registration.drivers.is_empty() { ", which ran since none was listed" } else { "" };
        let message = format!("the hub stops the driver {word}{cause}. For the agents that use it{agents}, {outcome}");
        let help = format!("list {word} beside the new driver, move every agent to the new one, and drop {word} last");
        context.raise(report, FieldError::new(&AGENTS_CUT_OFF, new.drivers.path.clone(), message).help(help));
    }
}

/// The serving certificate is issued again for the new names alone.
fn check_grpc_names(context: &HubContext, report: &mut Report) {
    let new = &context.new;
    let Some(old) = context.old.as_ref().filter(|old| grpc::is_enabled(old) && grpc::is_enabled(new)) else { return };
    let names = grpc::host_names(new, context.view).0;
    let mut lost = grpc::host_names(old, context.view).0;
    lost.retain(|name| !names.contains(name));
    if lost.is_empty() {
        return;
    }
    let Some(agents) = agents(context) else { return };
    let message = format!(
        "the gRPC server's certificate loses {}. The agents that use such an address{agents} drop off when they next \
         connect",
        lost.join(", ")
    );
    let help = "expose the old and the new address, have every agent register again, and drop the old one last";
    let path = new.spec.server.exposures.path.clone();
    context.raise(report, FieldError::new(&AGENTS_CUT_OFF, path, message).help(help));
}

/// A clause on how many agents there are, where the input shows it. `None` when there is none.
fn agents(context: &HubContext) -> Option<String> {
    let view = context.view;
    match view.list(MANAGED_CLUSTER).map(|managed| managed.len()) {
        _ if context.new.spec.is_hosted() || !view.covers(MANAGED_CLUSTER) => Some(String::new()),
        Ok(0) => None,
        Ok(count) => Some(format!(" (up to {count})")),
        Err(_) => Some(String::new()),
    }
}

fn check_aws(context: &HubContext, driver: &Located<HubDriver>, report: &mut Report) {
    let no_join = "no cluster can join through awsirsa";
    if driver.aws_hub_arn.is_empty() {
        context.say(report, &DRIVER_MISCONFIGURED, &driver.path, format!("{no_join}: hubClusterArn is not set"));
    }
    for tag in driver.aws_tags.iter().filter(|tag| tag.matches('=').count() != 1) {
        context.say(report, &DRIVER_MISCONFIGURED, &tag.path, format!("{no_join}: a tag is written KEY=VALUE"));
    }
    for pattern in driver.aws_identities.iter() {
        let arrived = pasting::unquoted(pattern).unwrap_or_default();
        if arrived.split(',').any(|part| matches!(re2::compile(part), Err(re2::Refusal::Invalid(_)))) {
            let message = "the registration controller exits, since this is not a regular expression";
            context.say(report, &DRIVER_MISCONFIGURED, &pattern.path, message);
        }
    }
}
