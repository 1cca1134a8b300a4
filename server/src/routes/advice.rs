//! The core's advice, in the words of a request.

use actix_web::HttpRequest;
use actix_web::http::header::USER_AGENT;
use capi_check::Error;
use capi_check::report::{Advice, Report};

/// Who reads an answer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    /// The user of `--remote`, who has flags and must get the report of a local run.
    Plugin,
    Api,
}

impl Audience {
    pub fn of(request: &HttpRequest) -> Self {
        match request.headers().get(USER_AGENT) {
            Some(agent) if agent.as_bytes().starts_with(b"kubectl-capi-check/") => Self::Plugin,
            _ => Self::Api,
        }
    }

    pub fn word(self, mut answer: Result<Report, Error>) -> Result<Report, Error> {
        match (self, &mut answer) {
            (Self::Plugin, _) => {}
            (Self::Api, Ok(report)) => report.reword(in_a_request),
            (Self::Api, Err(error)) => error.reword(in_a_request),
        }
        answer
    }
}

fn in_a_request(advice: Advice) -> &'static str {
    match advice {
        Advice::AddClass => "add it to files or state, or read it from the cluster with live",
        Advice::SupplyClass => "supply it in files or state, or read it from the cluster with live",
        Advice::CallExtensions => "a live check asks it, on a server whose operator allows that",
        Advice::SupplyCrds => "add the output of `kubectl get crds -o json` to state",
        Advice::OutputAsState => "-o json` to state",
        Advice::SupplyState => "plan against the cluster, a snapshot or the last good base",
        Advice::SupplyPast => "plan against the cluster, a snapshot or a base",
        Advice::ReadAllNamespaces => "read those namespaces too, with allNamespaces",
        Advice::LocalClasses => "set the option localClasses if there are none",
        Advice::CapiVersion => "set the option capiVersion",
        Advice::KubeVersion => "set kubeVersion in the OCM options",
        Advice::PlanLater => "set `at` to that time to see that rollout",
        Advice::ChoosePrune => {
            "set the option prune to true if your tool deletes such objects, and to false if they stay"
        }
        Advice::PruneSettles => "the option prune settles this",
        Advice::ForceConflicts => "set the option forceConflicts",
        Advice::NameApplier => "name the tool in the option applier",
        Advice::GivePrevious => "send the manifests that were applied last as previous",
        Advice::NameNamespace => "metadata.namespace, or the option namespace to",
        Advice::DefaultNamespace => "or to default if they are different objects",
        Advice::NoNamespace => "leave out the option namespace to go by the namespaces of the manifests",
        Advice::RenderSample => "to see such a Cluster, render with the option cluster set to",
        Advice::SaveState => ": check that the command which saved it worked",
        Advice::SplitTargets => "send each in a request of its own",
        Advice::NoCrds => "because of the option noCrds",
    }
}
