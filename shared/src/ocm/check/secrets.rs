//! The Secrets that the user has to supply, and whether they are where they are looked for.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use super::context::{CheckContext, Tenants};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::secret::has_key;
use crate::ocm::kubeconfig::{Lack, about, inspect};
use crate::ocm::spec::{KlusterletSpec, OcmSpec};
use crate::ocm::types::{Address, KLUSTERLET, NODE, SECRET, Type};
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm::{IGNORED_SETTING, MISSING_SECRET, PULL_SECRET_DELETED, UNUSABLE_SECRET};
use crate::report::codes::ocm_rules::KUBECONFIG_SETTING_DROPPED;
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Advice, Kubeconfig, Report};

/// The settings of a connection that a copy of its kubeconfig keeps.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub server_name: bool,
    pub proxy: bool,
    pub insecure: bool,
}

/// Loads a kubeconfig that the field at `path` calls for, and lists it in the report.
pub(super) fn kubeconfig(
    context: &CheckContext<impl OcmSpec>,
    address: &Address,
    path: &FieldPath,
    report: &mut Report,
) -> Result<Kubeconfig, Lack> {
    let loaded = inspect(require(context, address, path, report)?, context.now, &mut report.findings)?;
    if !report.kubeconfigs.contains(&loaded) {
        report.kubeconfigs.push(loaded.clone());
    }
    Ok(loaded)
}

/// Warns of each setting of a kubeconfig that `copy` lacks.
pub(super) fn check_copy(address: &Address, loaded: &Kubeconfig, kept: Kept, copy: &str, report: &mut Report) {
    let server = loaded.server.as_deref().unwrap_or_default();
    for (is_lost, setting, outcome) in [
        (
            loaded.tls_server_name.is_some() && !kept.server_name,
            "tls-server-name",
            "its certificate must name that host",
        ),
        (loaded.proxy.is_some() && !kept.proxy, "proxy-url", "it must be reachable without the proxy"),
        (loaded.insecure && !kept.insecure, "insecure-skip-tls-verify", "a public authority must have signed for it"),
    ] {
        if is_lost {
            let clause = format!("sets {setting}, which is left out of {copy}. The server is {server}, and {outcome}");
            report.findings.push(about(address, &KUBECONFIG_SETTING_DROPPED, &clause));
        }
    }
}

pub(super) fn require_key(
    context: &CheckContext<impl OcmSpec>,
    address: &Address,
    key: &str,
    path: &FieldPath,
    report: &mut Report,
) {
    if require(context, address, path, report).is_ok_and(|secret| !has_key(&secret.parse(), key)) {
        report.findings.push(about(address, &UNUSABLE_SECRET, &format!("has no key {key:?}")));
    }
}

/// Warns of a copy of the pull secret in `namespace` that has no source.
pub(super) fn check_pull_secret(context: &CheckContext<impl OcmSpec>, namespace: &str, report: &mut Report) {
    let operator = &context.operators.new;
    let [source, copy] = [&operator.namespace, namespace].map(|it| SECRET.at(it, &operator.pull_secret));
    let is_shown = context.view.manifest(&copy).is_some() || shows_secrets(context.view, &source);
    if context.view.after(&copy).found().is_some() && is_shown && matches!(context.view.after(&source), Seen::Absent) {
        let clause = format!("is deleted unless the namespace {} has one of that name", source.namespace);
        report.findings.push(about(&copy, &PULL_SECRET_DELETED, &clause));
    }
}

/// Warns of pull secrets beside the operator when none has the one name that it copies for the pods.
pub(super) fn check_other_pull_secrets(context: &CheckContext<impl OcmSpec>, report: &mut Report) {
    let (view, operator) = (context.view, &context.operators.new);
    let source = SECRET.at(&operator.namespace, &operator.pull_secret);
    let is_near =
        |secret: &&Arc<Object>| [&*operator.namespace, context.new.pod_namespace()].contains(&secret.namespace());
    // OpenShift gives every service account a Secret of the older type, dockercfg.
    let near = all(view, SECRET).filter(is_near).filter(|it| it.parse()["type"] == "kubernetes.io/dockerconfigjson");
    let mut others: BTreeSet<_> = near.map(|secret| secret.name()).collect();
    if shows_secrets(view, &source) {
        others.extend(operator.own_pull_secrets.iter().map(String::as_str));
    }
    others.remove(source.name.as_str());
    if !others.is_empty() && matches!(view.after(&source), Seen::Absent) {
        let others = Vec::from_iter(others).join(", ");
        let message = format!("the pods pull their images without {others}: only {source} is used, and there is none");
        context.say(report, &IGNORED_SETTING, &context.new.kind.path, message);
    }
}

fn require<'a>(
    context: &CheckContext<'a, impl OcmSpec>,
    address: &Address,
    path: &FieldPath,
    report: &mut Report,
) -> Result<&'a Arc<Object>, Lack> {
    let view = context.view;
    match view.after(address) {
        Seen::Found(secret) => return Ok(secret),
        Seen::Unreadable(cause) => {
            context.could_not_read(report, address, cause);
            return Err(Lack::Unknown);
        }
        Seen::Absent => {}
    }
    let stray = stray(context, address);
    if stray.is_some() || shows_secrets(view, address) || view.is_deleted(address) {
        let issue = FieldError::new(&MISSING_SECRET, path.clone(), format!("{address} does not exist"));
        let help = stray.map(|namespace| format!("there is one in {namespace}, where it is not looked for"));
        context.raise(report, FieldError { help, ..issue });
        return Err(Lack::Unusable);
    }
    if view.covers(NODE) {
        let message = format!("{address} must exist, and the state has no Secret of OCM's to show that it does");
        let issue = FieldError::new(&NOT_CHECKED, path.clone(), message);
        context.raise(
            report,
            issue.help(format!("add `kubectl get secrets -n {} {}", address.namespace, Advice::OutputAsState)),
        );
    } else {
        report.assumptions.push(format!("{address} exists and is usable."));
    }
    Err(Lack::Unknown)
}

/// Whether the state would hold the Secret if it existed. A state of other things may have Secrets of its own.
fn shows_secrets(view: &View, sought: &Address) -> bool {
    let is_near = |secret: &Object| {
        let namespace = secret.namespace();
        secret.name() == sought.name
            || namespace == sought.namespace
            || namespace.starts_with("open-cluster-management")
    };
    view.is_live() || view.shows(SECRET, is_near)
}

/// The namespace of a Secret of this name that no other Klusterlet would use.
fn stray<'a>(context: &CheckContext<'a, impl OcmSpec>, sought: &Address) -> Option<&'a str> {
    let is_used =
        |namespace: &str| context.tenants.get(namespace).into_iter().flatten().any(|it| it != context.new.name());
    let namesakes = all(context.view, SECRET).filter(|secret| secret.name() == sought.name);
    namesakes.map(|secret| secret.namespace()).find(|namespace| !is_used(namespace))
}

pub(super) fn tenants(view: &View) -> Tenants {
    let mut tenants = Tenants::new();
    let listed = view.list(KLUSTERLET).unwrap_or_else(|_| all(view, KLUSTERLET).collect());
    let staying = listed.into_iter().filter(|klusterlet| !klusterlet.is_terminating());
    for klusterlet in staying.filter_map(|it| view.after(&KLUSTERLET.at("", it.name())).found()) {
        let namespace = KlusterletSpec::of(&klusterlet.spec()).pod_namespace(klusterlet.name()).into();
        tenants.entry(namespace).or_default().insert(klusterlet.name().into());
    }
    tenants
}

fn all(view: &View, of: Type) -> impl Iterator<Item = &Arc<Object>> {
    view.manifests(of).iter().chain(view.at_hand(of))
}
