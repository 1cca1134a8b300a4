//! How an agent finds its hub, and whether it has registered.

use super::context::AgentContext;
use super::secrets::{self, Kept};
use crate::load::model::{Condition, Truth};
use crate::load::secret::{Outline, has_key, same_data};
use crate::ocm::kubeconfig::about;
use crate::ocm::resource::Klusterlet;
use crate::ocm::spec::{BootstrapSource, Driver, OcmSpec};
use crate::ocm::types::SECRET;
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm::{BOOTSTRAP_SECRET_CHANGED, UNUSABLE_SECRET};
use crate::report::{Kubeconfig, Report};

pub(super) const HUB_SECRET: &str = "hub-kubeconfig-secret";
pub(super) const BOOTSTRAP_SECRET: &str = "bootstrap-hub-kubeconfig";
const HUB_CONDITION: &str = "HubConnectionDegraded";

#[derive(Default)]
pub(super) struct Registration {
    pub is_registered: bool,
    /// What the agent has stored, where we can see it.
    pub outline: Option<Outline>,
}

impl Registration {
    pub fn before(old: &Klusterlet, view: &View) -> Self {
        Self::in_namespace(old.pod_namespace(), Some(old), view)
    }

    /// In the namespace where the agent will run.
    pub fn after(context: &AgentContext) -> Self {
        Self::in_namespace(context.new.pod_namespace(), context.old.as_ref(), context.view)
    }

    /// The Secret decides. Where we cannot see it, the status of the resource that ran there does.
    fn in_namespace(namespace: &str, old: Option<&Klusterlet>, view: &View) -> Self {
        match view.after(&SECRET.at(namespace, HUB_SECRET)) {
            Seen::Found(secret) => Self { is_registered: true, outline: Outline::of(&secret.parse()) },
            Seen::Absent if view.is_live() => Self::default(),
            _ => {
                let is_registered = old.is_some_and(|old| old.pod_namespace() == namespace && may_be_registered(old));
                Self { is_registered, outline: None }
            }
        }
    }

    pub fn cluster_name(&self) -> Option<&str> {
        match &self.outline {
            Some(outline) => outline.cluster_name.as_deref(),
            None => self.is_registered.then_some("(the stored name)"),
        }
    }
}

pub(super) fn says_registered(resource: &Klusterlet) -> bool {
    let lacks_secret = |it: &Condition| {
        it.status == Truth::True && it.reason.iter().any(|it| it.contains("HubKubeConfigSecretMissing"))
    };
    resource.is_from_base || resource.conditions.get(HUB_CONDITION).is_some_and(|it| !lacks_secret(it))
}

/// Exports often drop the status, so only one that denies it rules a registration out.
pub(super) fn may_be_registered(resource: &Klusterlet) -> bool {
    says_registered(resource) || resource.conditions.get(HUB_CONDITION).is_none()
}

pub(super) fn has_multiple_hubs(resource: &Klusterlet) -> bool {
    resource.registration_gates().is_on("MultipleHubs")
}

pub(super) fn bootstrap_secrets(resource: &Klusterlet) -> Vec<&str> {
    if !has_multiple_hubs(resource) {
        return vec![BOOTSTRAP_SECRET];
    }
    let block = &resource.spec.registration;
    if !block.bootstrap_source.is(BootstrapSource::LocalSecrets) {
        return Vec::new();
    }
    block.local_secrets.secrets.iter().map(|secret| secret.name.text()).collect()
}

/// Checks the bootstrap Secrets, and gives the hubs that they name if all can be loaded.
pub(super) fn check_bootstrap(context: &AgentContext, report: &mut Report) -> Option<Vec<Kubeconfig>> {
    let (new, view) = (&context.new, context.view);
    let uses_grpc = new.spec.registration.driver.auth.is(Driver::Grpc);
    let path = if new.spec.is_hosted() { &new.spec.mode().path } else { &new.spec.namespace.path };
    let mut hubs = Vec::new();
    for name in bootstrap_secrets(new) {
        let address = SECRET.at(new.pod_namespace(), name);
        // Every driver loads the kubeconfig.
        let hub = secrets::kubeconfig(context, &address, path, report).ok();
        if uses_grpc && let Seen::Found(secret) = view.after(&address) {
            let secret = secret.parse();
            if !has_key(&secret, "config.yaml") || Outline::of(&secret).is_some_and(|it| it.grpc_server.is_none()) {
                let clause = "has no key \"config.yaml\" with a url, which the driver grpc needs";
                report.findings.push(about(&address, &UNUSABLE_SECRET, clause));
            }
        } else if let Some(hub) = &hub {
            let kept = Kept { server_name: false, proxy: true, insecure: false };
            secrets::check_copy(&address, hub, kept, "the kubeconfig that the agent writes when it registers", report);
        }
        hubs.push(hub);
        let versions = view.stored(&address).found().zip(view.manifest(&address));
        if context.old.is_some() && versions.is_some_and(|(old, new)| !same_data(&old.parse(), &new.parse())) {
            let clause = "changes, which makes the agent exit and start again";
            report.findings.push(about(&address, &BOOTSTRAP_SECRET_CHANGED, clause));
        }
    }
    hubs.into_iter().collect()
}
