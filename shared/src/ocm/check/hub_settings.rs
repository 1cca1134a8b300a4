//! Settings of a ClusterManager that do nothing.

use super::context::HubContext;
use super::grpc;
use crate::ocm::spec::{Driver, Endpoint, EndpointType, OcmSpec, Protocol, WorkDriver};
use crate::report::Report;

pub(super) fn check(context: &HubContext, has_work_controller: bool, report: &mut Report) {
    let (new, spec) = (&context.new, &context.new.spec);
    check_approvals(context, report);
    check_server(context, report);
    context.check_resources(report);
    if !new.registration_gates().is_on("ClusterImporter") {
        context.ignores(report, &spec.registration.import_renderers, "the gate ClusterImporter is off");
    }
    if !spec.work.driver.is(WorkDriver::Kube) {
        if !new.work_gates().is_on("CloudEventsDrivers") {
            context.ignores(report, &spec.work.driver, "the gate CloudEventsDrivers is off");
        } else if !has_work_controller {
            let cause = "only the work controller uses it, and the gate ManifestWorkReplicaSet is off";
            context.ignores(report, &spec.work.driver, cause);
        }
    }
    match spec.is_hosted() {
        true => context.ignores(report, &spec.deploy.default, "the mode is Hosted"),
        false => context.ignores(report, &spec.deploy.hosted, "the mode is not Hosted"),
    }
}

fn check_approvals(context: &HubContext, report: &mut Report) {
    const GATE_IS_OFF: &str = "the gate ManagedClusterAutoApproval is off, so every cluster waits for approval by hand";
    let block = &context.new.spec.registration;
    let approves = context.new.registration_gates().is_on("ManagedClusterAutoApproval");
    if !approves {
        context.ignores(report, &block.auto_approve_users, GATE_IS_OFF);
    } else if !block.runs(Driver::Csr) {
        context.ignores(report, &block.auto_approve_users, "only the driver csr reads it, and that is not listed");
    } else if block.drivers.iter().any(|driver| driver.auth.is(Driver::Csr) && !driver.csr_identities.is_empty()) {
        context.ignores(report, &block.auto_approve_users, "csr.autoApprovedIdentities replaces it");
    }
    for driver in block.drivers.iter() {
        let other = format!("this entry is for the driver {}", driver.auth.text());
        for (owner, identities) in [
            (Driver::Csr, &driver.csr_identities),
            (Driver::Grpc, &driver.grpc_identities),
            (Driver::AwsIrsa, &driver.aws_identities),
        ] {
            if !driver.auth.is(owner) {
                context.ignores(report, identities, &other);
            } else if !approves {
                context.ignores(report, identities, GATE_IS_OFF);
            }
        }
        if !driver.auth.is(Driver::AwsIrsa) {
            context.ignores(report, &driver.aws_hub_arn, &other);
            context.ignores(report, &driver.aws_tags, &other);
        }
    }
}

fn check_server(context: &HubContext, report: &mut Report) {
    let server = &context.new.spec.server;
    context.ignores(report, &server.gates, "the operator does not read the server's feature gates");
    if !grpc::is_enabled(&context.new) {
        let cause = "there is no gRPC server, since no registration driver is grpc";
        context.ignores(report, &server.image, cause);
        return context.ignores(report, &server.exposures, cause);
    }
    for exposure in server.exposures.iter() {
        context.ignores(report, &exposure.https, "the operator exposes no https endpoint");
        match exposure.protocol.is(Protocol::Grpc) {
            true => check_endpoint(context, &exposure.grpc, report),
            false => context.ignores(report, &exposure.grpc, "the entry's protocol is not grpc"),
        }
    }
}

fn check_endpoint(context: &HubContext, endpoint: &Endpoint, report: &mut Report) {
    for (kind, host) in [
        (EndpointType::Hostname, &endpoint.hostname),
        (EndpointType::LoadBalancer, &endpoint.load_balancer),
        (EndpointType::Route, &endpoint.route),
    ] {
        if !endpoint.kind.is(kind) {
            context.ignores(report, host, &format!("the endpoint's type is {}", endpoint.kind.text()));
        } else if kind == EndpointType::Route {
            context.ignores(report, host, "the operator makes no Route, and leaves its host out of the certificate");
        }
    }
}
