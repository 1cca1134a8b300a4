//! Which server and identity a Secret gives.

use jiff::Timestamp;

use super::request::SecretName;
use super::spec::{ClusterManagerSpec, Mode, OcmSpec};
use super::types::{Address, OcmRole, SECRET};
use super::view::{self, Seen, View};
use crate::base::error::Error;
use crate::load::manifest::Object;
use crate::load::request::Inputs;
use crate::load::secret::Outline;
use crate::load::secret::kubeconfig::{credential, is_https, without_credentials};
use crate::report::codes::ocm::{
    EXPIRED_CREDENTIAL, INSECURE_SERVER_URL, KUBECONFIG_NEEDS_FILE, MISSING_SECRET, UNUSABLE_SECRET,
};
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Code, Command, CredentialKind, Finding, Kubeconfig, Report};
use crate::secrets::guard;

pub(super) const EXTERNAL_HUB_SECRET: &str = "external-hub-kubeconfig";

/// Which server and identity does this Secret give? Without one: which does the operator use for the hub of each
/// ClusterManager in `inputs.files`?
pub fn kubeconfig(inputs: &Inputs, secret: Option<&SecretName>) -> Result<Report, Error> {
    guard(inputs, |inputs| report(inputs, secret, None, &View::of_change(inputs, None, None)))
}

/// `own_server` is the server of the operator's cluster, if it is known.
pub(super) fn report(
    inputs: &Inputs,
    secret: Option<&SecretName>,
    own_server: Option<&str>,
    view: &View,
) -> Result<Report, Error> {
    let mut report = Report::new(Command::OcmKubeconfig);
    let mut secrets = Vec::from_iter(secret.map(SecretName::address));
    for manager in inputs.files.objects().iter().filter(|object| OcmRole::of(object) == Some(OcmRole::Hub)) {
        if ClusterManagerSpec::of(&manager.spec()).mode().is(Mode::Hosted) {
            secrets.push(SECRET.at(manager.name(), EXTERNAL_HUB_SECRET));
            continue;
        }
        let origin = "the operator's own connection, since the mode is not Hosted";
        report.kubeconfigs.push(Kubeconfig {
            server: own_server.map(without_credentials),
            credentials: vec![credential(CredentialKind::ServiceAccount, origin, None)],
            ..Kubeconfig::default()
        });
    }
    if secrets.is_empty() && report.kubeconfigs.is_empty() && inputs.files.faults().is_empty() {
        return Err(Error::BadInput("the manifests hold no ClusterManager".into()));
    }
    for address in secrets {
        match view.after(&address) {
            Seen::Found(secret) => report.kubeconfigs.extend(inspect(secret, inputs.now, &mut report.findings).ok()),
            Seen::Unreadable(cause) => report.findings.push(view::unreadable(&address, cause)),
            Seen::Absent => report.findings.push(about(&address, &MISSING_SECRET, "does not exist")),
        }
    }
    Ok(super::finish(report, inputs))
}

/// Why a Secret gives no kubeconfig.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lack {
    /// It is missing or does not load.
    Unusable,
    /// We cannot see it.
    Unknown,
}

/// Loads a Secret's kubeconfig and says what is wrong with it.
pub(super) fn inspect(secret: &Object, now: Timestamp, findings: &mut Vec<Finding>) -> Result<Kubeconfig, Lack> {
    let address = SECRET.at(secret.namespace(), secret.name());
    let mut say = |code, clause: &str| findings.push(about(&address, code, clause));
    let Some(outline) = Outline::of(&secret.parse()) else {
        say(&NOT_CHECKED, "was not checked, since its data is withheld");
        return Err(Lack::Unknown);
    };
    let loaded = outline.kubeconfig.inspect_err(|clause| say(&UNUSABLE_SECRET, clause)).or(Err(Lack::Unusable))?;
    if let Some(server) = loaded.server.as_deref().filter(|server| !is_https(server)) {
        say(&INSECURE_SERVER_URL, &format!("names the server {server}, which is not https and gets no credentials"));
    }
    if let Some(expiry) = loaded.credentials.iter().filter_map(|it| it.expires).filter(|time| *time < now).min() {
        say(&EXPIRED_CREDENTIAL, &format!("holds a credential that expired at {expiry}"));
    }
    if !loaded.files.is_empty() {
        say(&KUBECONFIG_NEEDS_FILE, &format!("works only in a container that has {}", loaded.files.join(" and ")));
    }
    Ok(Kubeconfig { secret: Some(address.reference()), ..loaded })
}

/// A finding about a Secret. It points at no line, which could hold the data.
pub(super) fn about(secret: &Address, code: &Code, clause: &str) -> Finding {
    Finding { object: Some(secret.reference()), ..Finding::new(code, format!("{secret} {clause}")) }
}
