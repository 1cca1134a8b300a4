//! How an agent finds its hub, whether it has registered, and what makes it register again.

use capi_check_schema::path::FieldPath;

use super::context::AgentContext;
use super::secrets;
use crate::load::field_error::FieldError;
use crate::load::model::{Condition, Truth};
use crate::load::secret::{Outline, same_data};
use crate::ocm::kubeconfig::about;
use crate::ocm::resource::Klusterlet;
use crate::ocm::spec::{BootstrapSource, Driver, OcmSpec};
use crate::ocm::types::SECRET;
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm::{BOOTSTRAP_SECRET_CHANGED, REREGISTRATION};
use crate::report::{Effect, Kubeconfig, Report};

const HUB_SECRET: &str = "hub-kubeconfig-secret";

#[derive(Default)]
pub(super) struct Registration {
    pub is_registered: bool,
    /// What the agent has stored, where we can see it.
    outline: Option<Outline>,
}

impl Registration {
    pub fn before(old: &Klusterlet, view: &View) -> Self {
        Self::in_namespace(old.pod_namespace(), Some(old), view)
    }

    /// The Secret decides. Where we cannot see it, the status of the resource that ran there does.
    fn in_namespace(namespace: &str, old: Option<&Klusterlet>, view: &View) -> Self {
        match view.after(&SECRET.at(namespace, HUB_SECRET)) {
            Seen::Found(secret) => Self { is_registered: true, outline: Outline::of(&secret.parse()) },
            Seen::Absent if view.is_live() => Self::default(),
            _ => {
                let is_registered = old.is_some_and(|old| old.pod_namespace() == namespace && says_registered(old));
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

fn says_registered(resource: &Klusterlet) -> bool {
    let lacks_secret = |it: &Condition| {
        it.status == Truth::True && it.reason.iter().any(|it| it.contains("HubKubeConfigSecretMissing"))
    };
    resource.is_from_base || resource.conditions.get("HubConnectionDegraded").is_some_and(|it| !lacks_secret(it))
}

pub(super) fn has_multiple_hubs(resource: &Klusterlet) -> bool {
    resource.registration_gates().is_on("MultipleHubs")
}

pub(super) fn bootstrap_secrets(resource: &Klusterlet) -> Vec<&str> {
    if !has_multiple_hubs(resource) {
        return vec!["bootstrap-hub-kubeconfig"];
    }
    let block = &resource.spec.registration;
    if !block.bootstrap_source.is(BootstrapSource::LocalSecrets) {
        return Vec::new();
    }
    block.local_secrets.secrets.iter().map(|secret| secret.name.text()).collect()
}

/// Checks the bootstrap Secrets, and gives the registration in the namespace where the agent will run.
pub(super) fn check(context: &AgentContext, report: &mut Report) -> Registration {
    let (new, view) = (&context.new, context.view);
    let uses_grpc = new.spec.registration.driver.auth.is(Driver::Grpc);
    let path = if new.spec.is_hosted() { &new.spec.mode().path } else { &new.spec.namespace.path };
    let mut hubs = Vec::new();
    for name in bootstrap_secrets(new) {
        let address = SECRET.at(new.pod_namespace(), name);
        if uses_grpc && !has_multiple_hubs(new) {
            secrets::require_key(context, &address, "config.yaml", path, report);
        } else {
            hubs.push(secrets::kubeconfig(context, &address, path, report).ok());
        }
        let versions = view.stored(&address).found().zip(view.manifest(&address));
        if context.old.is_some() && versions.is_some_and(|(old, new)| !same_data(&old.parse(), &new.parse())) {
            let clause = "changes, which makes the agent exit and start again";
            report.findings.push(about(&address, &BOOTSTRAP_SECRET_CHANGED, clause));
        }
    }
    let registration = Registration::in_namespace(new.pod_namespace(), context.old.as_ref(), view);
    let hubs: Option<Vec<_>> = hubs.into_iter().collect();
    if let Some((field, cause, effects)) = cause_to_register(context, &registration, &hubs.unwrap_or_default()) {
        let message = format!("the agent has to register again: {cause}");
        context.raise(report, FieldError::new(&REREGISTRATION, field.clone(), message).causing(effects));
    }
    registration
}

/// The field at fault, the cause, and what else follows. Under another name or hub, the old works are evicted.
fn cause_to_register<'a>(
    context: &'a AgentContext,
    registration: &Registration,
    hubs: &[Kubeconfig],
) -> Option<(&'a FieldPath, String, &'static [Effect])> {
    let (old, new) = (context.old.as_ref(), &context.new);
    let (name, mode) = (&new.spec.cluster_name, &new.spec.mode().path);
    if !registration.is_registered {
        let old = old.filter(|old| says_registered(old) || Registration::before(old, context.view).is_registered)?;
        let field = if old.spec.is_hosted() == new.spec.is_hosted() { &new.spec.namespace.path } else { mode };
        return Some((field, format!("there is no {HUB_SECRET} in {}", new.pod_namespace()), &[Effect::Eviction]));
    }
    let stored_name = registration.outline.as_ref().and_then(|outline| outline.cluster_name.as_deref());
    let (was, is) = (stored_name.or(old.map(|old| old.spec.cluster_name.text())).unwrap_or_default(), name.text());
    if !was.is_empty() && !is.is_empty() && was != is {
        return Some((&name.path, format!("it is registered as {was}, not as {is}"), &[Effect::Eviction]));
    }
    if new.spec.is_singleton() && old.is_none_or(|old| !old.spec.is_singleton()) {
        return Some((mode, "a singleton agent takes the Klusterlet's UID as its name".into(), &[]));
    }
    let stored = registration.outline.as_ref()?.kubeconfig.as_ref().ok()?;
    if let Some(expiry) = stored.credentials.iter().filter_map(|it| it.expires).find(|time| *time < context.now) {
        return Some((&new.kind.path, format!("its certificate expired at {expiry}"), &[]));
    }
    let differences: Option<Vec<_>> = hubs.iter().map(|hub| difference(hub, stored)).collect();
    let cause = format!("the bootstrap kubeconfig has another {} than {HUB_SECRET}", differences?.first()?);
    Some((&new.kind.path, cause, &[Effect::Eviction]))
}

fn difference(a: &Kubeconfig, b: &Kubeconfig) -> Option<&'static str> {
    let parts = [
        (a.server != b.server, "server"),
        (a.proxy != b.proxy, "proxy"),
        (a.authority_digest != b.authority_digest, "certificate authority"),
        (a.cluster != b.cluster, "cluster name"),
    ];
    parts.into_iter().find_map(|(differs, part)| differs.then_some(part))
}
