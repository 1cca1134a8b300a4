//! The server and the identity of a kubeconfig.

use capi_check::report::{Credential, CredentialKind, Kubeconfig};

use super::{entry, heading};
use crate::layout::qualified;
use crate::line::{Line, Section};

const WIDTH: usize = "certificate".len();

pub(super) fn section(kubeconfig: &Kubeconfig) -> Section {
    let title = match &kubeconfig.secret {
        Some(secret) => format!("Kubeconfig in Secret {}", qualified(&secret.namespace, &secret.name)),
        None => "The operator's own connection".into(),
    };
    let server = kubeconfig.server.as_deref().unwrap_or("the cluster that the operator runs in");
    let cluster = kubeconfig.cluster.as_ref().map(|name| format!("cluster {name}")).unwrap_or_default();
    let mut lines = vec![entry("server", WIDTH, server, &cluster)];
    lines.extend(kubeconfig.proxy.iter().map(|proxy| entry("proxy", WIDTH, proxy, "")));
    lines.extend(
        kubeconfig.authority_digest.iter().map(|digest| entry("authority", WIDTH, format_args!("sha256:{digest}"), "")),
    );
    lines.extend(
        kubeconfig.insecure.then(|| entry("authority", WIDTH, "none", "the server's certificate is not checked")),
    );
    lines.extend(kubeconfig.credentials.iter().map(credential));
    lines.extend(kubeconfig.credentials.is_empty().then(|| entry("identity", WIDTH, "anonymous", "")));
    Section { heading: heading(title), lines }
}

fn credential(credential: &Credential) -> Line {
    let (name, unnamed) = match credential.kind {
        CredentialKind::Certificate => ("certificate", "subject not readable"),
        CredentialKind::Key => ("key", "not shown"),
        CredentialKind::Token => ("token", "not shown"),
        CredentialKind::Password => ("user", "no name"),
        CredentialKind::Plugin => ("plugin", "no name"),
        CredentialKind::ServiceAccount => ("identity", "the operator's service account"),
    };
    let expiry = credential.expires.map(|time| format!(", valid until {time}")).unwrap_or_default();
    entry(name, WIDTH, format_args!("{}{expiry}", credential.subject.as_deref().unwrap_or(unnamed)), &credential.origin)
}
