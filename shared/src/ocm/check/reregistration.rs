//! What a change does to an agent that has registered: it registers again, fails to, or loses what the hub delivered.

use std::sync::Arc;

use capi_check_go::{format_duration, parse_duration};
use capi_check_schema::path::FieldPath;

use super::context::AgentContext;
use super::registration::{BOOTSTRAP_SECRET, HUB_SECRET, Registration, bootstrap_secrets, says_registered};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::secret::{Outline, same_data};
use crate::ocm::resource::Klusterlet;
use crate::ocm::spec::{Driver, OcmSpec, Word};
use crate::ocm::types::SECRET;
use crate::ocm::view::Seen;
use crate::report::codes::ocm::REREGISTRATION;
use crate::report::codes::ocm_rules::{REGISTRATION_UNKNOWN, STALE_REGISTRATION, WORK_EVICTED};
use crate::report::{Effect, Kubeconfig, Report};

const HOUR: i64 = 3600 * 1_000_000_000;
/// A grace period of this length turns eviction off.
const NEVER: i64 = 100 * 365 * 24 * HOUR;

/// An agent that had registered before the change.
struct Registered<'a> {
    context: &'a AgentContext<'a>,
    /// In the namespace where it will run.
    after: &'a Registration,
    /// The name that it is registered under. Empty when that is not known.
    name: String,
    /// The hubs of which it is registered with one, and those that it is given now. `None` unless both are known.
    hubs: Option<(Vec<Kubeconfig>, Vec<Kubeconfig>)>,
}

/// `hubs` are those of the bootstrap Secrets. True when the agent's ManagedCluster exists already.
pub(super) fn check(
    context: &AgentContext,
    after: &Registration,
    hubs: Option<Vec<Kubeconfig>>,
    report: &mut Report,
) -> bool {
    let (old, new) = (context.old.as_ref(), &context.new);
    let before = old.map_or_else(Registration::default, |old| Registration::before(old, context.view));
    if !after.is_registered && !before.is_registered && !old.is_some_and(says_registered) {
        return false;
    }
    if before.is_registered && before.outline.is_none() && !old.is_some_and(says_registered) {
        report.assumptions.push(format!("Klusterlet {} has registered. Its status does not say.", new.name()));
    }
    let stored = after.outline.as_ref().or(before.outline.as_ref());
    let name = stored.and_then(|it| it.cluster_name.as_deref()).or(old.map(|old| old.spec.cluster_name.text()));
    let former = match stored.and_then(|it| it.kubeconfig.as_ref().ok()) {
        Some(stored) => Some(vec![stored.clone()]),
        None => old.and_then(|old| former_hubs(context, old)),
    };
    let hubs = former.zip(hubs).filter(|(_, hubs)| !hubs.is_empty());
    let agent = Registered { context, after, name: name.unwrap_or_default().into(), hubs };

    match agent.cause_to_register() {
        Some((field, cause)) => {
            let message = format!("the agent has to register again, and does no work until the hub approves: {cause}");
            let help = "first see that the bootstrap Secret still works, and that someone approves the new request";
            let effects: &[Effect] = if agent.may_meet_another_hub() { &[Effect::Eviction] } else { &[] };
            context.raise(report, FieldError::new(&REREGISTRATION, field.clone(), message).help(help).causing(effects));
        }
        None => agent.check_stale(report),
    }
    if agent.hubs.is_none() && old.is_some_and(|old| may_name_another_hub(context, old)) {
        let message = "the bootstrap Secrets may name another hub than the one that the agent is registered with";
        let help = format!("add the Secrets as they are now, or {HUB_SECRET}, to the state or the base");
        context.raise(report, FieldError::new(&REGISTRATION_UNKNOWN, new.kind.path.clone(), message).help(help));
    }
    let Some((field, cause)) = agent.cause_to_evict() else { return true };
    let grace = parse_duration(&new.spec.work.eviction_grace_period).unwrap_or(HOUR);
    if grace < NEVER {
        let message = format!(
            "{cause}, so what the hub delivered is deleted {} after the agent has registered, unless it is delivered \
             again by then",
            format_duration(grace)
        );
        let help = "first create the same ManifestWorks for the new ManagedCluster, or raise \
            workConfiguration.appliedManifestWorkEvictionGracePeriod";
        context.raise(report, FieldError::new(&WORK_EVICTED, field.clone(), message).help(help));
    }
    false
}

/// The hubs that the old resource's bootstrap Secrets name now.
fn former_hubs(context: &AgentContext, old: &Klusterlet) -> Option<Vec<Kubeconfig>> {
    let hub = |name| outline(context.view.stored(&SECRET.at(old.pod_namespace(), name)))?.kubeconfig.ok();
    bootstrap_secrets(old).into_iter().map(hub).collect()
}

fn outline(secret: Seen) -> Option<Outline> {
    Outline::of(&secret.found()?.parse())
}

/// Whether the change brings new data for a bootstrap Secret, or turns to other Secrets.
fn may_name_another_hub(context: &AgentContext, old: &Klusterlet) -> bool {
    let (new, view) = (&context.new, context.view);
    let names = bootstrap_secrets(new);
    let changes = |name: &&str| {
        let address = SECRET.at(new.pod_namespace(), name);
        let is_new =
            |new: &Arc<Object>| view.stored(&address).found().is_none_or(|old| !same_data(&old.parse(), &new.parse()));
        view.manifest(&address).is_some_and(is_new)
    };
    names.iter().any(changes) || bootstrap_secrets(old).iter().any(|name| !names.contains(name))
}

fn driver(resource: &Klusterlet) -> Driver {
    resource.spec.registration.driver.auth.unwrap_or(Driver::Csr)
}

impl<'a> Registered<'a> {
    /// The field at fault, and the cause.
    fn cause_to_register(&self) -> Option<(&'a FieldPath, String)> {
        let (old, new) = (self.context.old.as_ref(), &self.context.new);
        let mode = &new.spec.mode().path;
        if !self.after.is_registered {
            let field = if old?.spec.is_hosted() == new.spec.is_hosted() { &new.spec.namespace.path } else { mode };
            return Some((field, format!("there is no {HUB_SECRET} in {}", new.pod_namespace())));
        }
        if let Some(renamed) = self.new_name() {
            return Some(renamed);
        }
        if new.spec.is_singleton() && old.is_none_or(|old| !old.spec.is_singleton()) {
            return Some((mode, "a singleton agent takes the Klusterlet's UID as its name".into()));
        }
        if old.is_some_and(|old| driver(old) == Driver::AwsIrsa) && driver(new) != Driver::AwsIrsa {
            return Some((&new.spec.registration.driver.auth.path, "the driver awsirsa left it no certificate".into()));
        }
        let stored = self.after.outline.iter().filter_map(|outline| outline.kubeconfig.as_ref().ok());
        let mut expiries = stored.flat_map(|stored| &stored.credentials).filter_map(|it| it.expires);
        if let Some(expiry) = expiries.find(|time| *time < self.context.now) {
            return Some((&new.kind.path, format!("its certificate expired at {expiry}")));
        }
        let (former, hubs) = self.hubs.as_ref()?;
        let left = former.iter().find(|former| hubs.iter().all(|hub| difference(hub, former).is_some()))?;
        let nearest = hubs.iter().find(|hub| hub.server == left.server).or(hubs.first())?;
        let cause =
            format!("the bootstrap kubeconfig has another {} than {}", difference(nearest, left)?, self.hub(left));
        Some((&new.kind.path, cause))
    }

    /// The work agent knows its hub by the server's address, and looks for its work under the cluster's name.
    fn cause_to_evict(&self) -> Option<(&'a FieldPath, String)> {
        self.new_name().or_else(|| {
            let (former, hubs) = self.hubs.as_ref()?;
            let left = former.iter().find(|former| hubs.iter().all(|hub| hub.server != former.server))?;
            Some((&self.context.new.kind.path, format!("the agent leaves {}", self.hub(left))))
        })
    }

    /// A hub that was built anew keeps its address, and has none of the old ManifestWorks.
    fn may_meet_another_hub(&self) -> bool {
        let Some((former, hubs)) = &self.hubs else { return !self.after.is_registered };
        let is_rebuilt = |former: &Kubeconfig, hub: &Kubeconfig| {
            hub.server == former.server
                && (hub.authority_digest != former.authority_digest || hub.cluster != former.cluster)
        };
        former.iter().any(|former| hubs.iter().any(|hub| is_rebuilt(former, hub)))
    }

    fn new_name(&self) -> Option<(&'a FieldPath, String)> {
        let field = &self.context.new.spec.cluster_name;
        let (was, is) = (self.name.as_str(), field.text());
        let is_new = !was.is_empty() && !is.is_empty() && was != is;
        is_new.then(|| (&field.path, format!("the cluster is registered as {was}, not as {is}")))
    }

    fn hub(&self, left: &Kubeconfig) -> String {
        let is_one_of_several = self.hubs.as_ref().is_some_and(|(former, _)| former.len() > 1);
        let verb = if is_one_of_several { "may be" } else { "is" };
        format!("the hub that it {verb} registered with, {}", left.server.as_deref().unwrap_or_default())
    }

    /// For an agent that finds its stored identity valid, and so skips the bootstrap that the change needs.
    fn check_stale(&self, report: &mut Report) {
        let (context, new) = (self.context, &self.context.new);
        let field = &new.spec.registration.driver;
        let was = context.old.as_ref().map_or(driver(new), driver);
        let has_new_arns =
            context.old.as_ref().is_some_and(|old| old.spec.registration.driver.arns.written != field.arns.written);
        let stored = self.after.outline.as_ref();
        let outcome = match driver(new) {
            Driver::Grpc if was != Driver::Grpc || stored.is_some_and(|it| it.grpc_server.is_none()) => {
                format!("exits at every start, since {HUB_SECRET} has no config.yaml for the driver grpc")
            }
            Driver::Grpc if self.has_new_grpc_server() => "keeps the gRPC address that it has stored".into(),
            Driver::Csr if was == Driver::Grpc => {
                "drops off at once, since the hub's API server does not trust a certificate of the driver grpc".into()
            }
            Driver::AwsIrsa if was != Driver::AwsIrsa || has_new_arns => {
                "drops off, since the hub makes its IAM role only when it registers".into()
            }
            _ => return,
        };
        let message = format!("the agent keeps its registration, and then {outcome}");
        let help = format!(
            "first have the hub run the driver {} and update the bootstrap Secret, then apply this, and then delete \
             the Secret {HUB_SECRET} and the agent's pods in {}",
            driver(new).word(),
            new.pod_namespace()
        );
        context.raise(report, FieldError::new(&STALE_REGISTRATION, field.auth.path.clone(), message).help(help));
    }

    fn has_new_grpc_server(&self) -> bool {
        let (view, address) = (self.context.view, SECRET.at(self.context.new.pod_namespace(), BOOTSTRAP_SECRET));
        let server = |secret| outline(secret)?.grpc_server;
        let stored = self.after.outline.as_ref().and_then(|outline| outline.grpc_server.clone());
        let was = stored.or_else(|| server(view.stored(&address)));
        was.zip(server(view.after(&address))).is_some_and(|(was, is)| was != is)
    }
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
