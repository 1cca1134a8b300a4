//! From kubectl's flags and the kubeconfig to a client's settings.

use std::env;
use std::path::PathBuf;
use std::slice;
use std::str::FromStr;
use std::time::Duration;

use capi_check_go::parse_duration;
use http::HeaderValue;
use http::header::USER_AGENT;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster};
use secrecy::SecretString;

use crate::kubeconfig::{self, Kubeconfig, Selection};
use crate::{proxy, tls};

/// The name in a server's audit log.
const AGENT: &str = concat!("capi-check/", env!("CARGO_PKG_VERSION"));

/// The kubeconfig is missing, broken or lacks what was asked for. The message holds no credential.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadKubeconfig(pub(crate) String);

/// Which cluster to talk to, and as whom. Each field acts as kubectl's flag does.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// This file alone. Otherwise the files in `KUBECONFIG`, then `~/.kube/config`, then a pod's ServiceAccount.
    pub kubeconfig: Option<PathBuf>,
    /// Otherwise the current context.
    pub context: Option<String>,
    /// The kubeconfig's user. Otherwise the context's.
    pub user: Option<String>,
    /// A bearer token, in place of the user's.
    pub token: Option<SecretString>,
    /// Whether any server certificate is accepted.
    pub insecure_skip_tls_verify: bool,
    /// The user to impersonate.
    pub as_user: Option<String>,
    /// The UID to impersonate.
    pub as_uid: Option<String>,
    /// The groups to impersonate.
    pub as_groups: Vec<String>,
    /// How long to wait for each request.
    pub request_timeout: Timeout,
}

/// A time limit as `--request-timeout` takes it: seconds or a Go duration, where zero means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeout(pub(crate) Option<Duration>);

impl FromStr for Timeout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let with_unit = || Some(Duration::from_nanos(parse_duration(text)?.try_into().ok()?));
        let limit = text.parse().map(Duration::from_secs).ok().or_else(with_unit);
        let limit = limit.ok_or("give whole seconds, or a duration such as 30s or 2m")?;
        Ok(Self(Some(limit).filter(|limit| !limit.is_zero())))
    }
}

impl Access {
    /// Access to another context, without the flags that hold one server's credentials or waive its certificate.
    pub fn in_context(self, context: String) -> Self {
        Self { context: Some(context), user: None, token: None, insecure_skip_tls_verify: false, ..self }
    }

    /// Whether it is that of the pod in which this runs, for want of a kubeconfig.
    pub fn is_a_pods(&self) -> bool {
        self.files().is_empty() && given(&self.context).is_none() && given(&self.user).is_none()
    }

    pub(crate) fn settings(&self) -> Result<Config, BadKubeconfig> {
        let files = self.files();
        let (context, user) = (given(&self.context), given(&self.user));
        let mut settings = if self.is_a_pods() {
            let mut settings = Config::incluster().map_err(|_| BadKubeconfig(NO_KUBECONFIG.into()))?;
            settings.proxy_url = proxy::choose(&settings.cluster_url, None)?;
            settings
        } else {
            settings_of(Kubeconfig::read(&files)?.select(context, user)?)?
        };
        self.override_user(&mut settings.auth_info);
        if settings.cluster_url.scheme_str() != Some("https") {
            settings.auth_info = without_credentials(settings.auth_info);
        } else if self.insecure_skip_tls_verify {
            settings.accept_invalid_certs = true;
        } else if settings.accept_invalid_certs && settings.root_cert.is_some() {
            return Err(BadKubeconfig(CHECKED_AND_NOT.into()));
        }
        settings.headers.push((USER_AGENT, HeaderValue::from_static(AGENT)));
        Ok(settings)
    }

    fn override_user(&self, user: &mut AuthInfo) {
        if self.token.is_some() {
            (user.token, user.token_file) = (self.token.clone(), None);
        }
        if user.token.is_some() || user.token_file.is_some() {
            (user.username, user.auth_provider) = (None, None);
        }
        if let Some(name) = given(&self.as_user) {
            user.impersonate = Some(name.into());
        }
        if let Some(uid) = given(&self.as_uid) {
            user.impersonate_uid = Some(uid.into());
        }
        if !self.as_groups.is_empty() {
            user.impersonate_groups = Some(self.as_groups.clone());
        }
    }

    /// The kubeconfigs, and the certificates, keys, tokens and programs that they name.
    pub fn files_needed(&self) -> Vec<PathBuf> {
        let files = self.files();
        // A pipe can be read only once.
        let readable = files.iter().filter(|file| file.is_file());
        let named = readable.flat_map(|file| Kubeconfig::read(slice::from_ref(file))).flat_map(Kubeconfig::files_named);
        files.iter().cloned().chain(named).collect()
    }

    /// Only a file that the flag names has to exist.
    fn files(&self) -> Vec<PathBuf> {
        let candidates = match (&self.kubeconfig, env::var_os("KUBECONFIG").filter(|list| !list.is_empty())) {
            (Some(file), _) => return vec![file.clone()],
            (None, Some(list)) => env::split_paths(&list).collect(),
            (None, None) => Vec::from_iter(env::home_dir().map(|home| home.join(".kube").join("config"))),
        };
        candidates.into_iter().filter(|file| file.exists()).collect()
    }
}

const NO_KUBECONFIG: &str = "there is no kubeconfig in KUBECONFIG or at ~/.kube/config\n\
    Name one with --kubeconfig, or work without a cluster: pass --state, or --base to plan.";

const CHECKED_AND_NOT: &str = "the kubeconfig's cluster has both a certificate authority and insecure-skip-tls-verify\n\
    Remove one of them.";

/// An empty flag is no flag.
fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|value| !value.is_empty())
}

fn settings_of(Selection { cluster, mut user, namespace }: Selection) -> Result<Config, BadKubeconfig> {
    let server = cluster.server.as_deref().and_then(proxy::with_scheme);
    let server = server.filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    let server = server.ok_or_else(|| BadKubeconfig("the kubeconfig's server is not a URL or host:port".into()))?;
    let mut settings = Config::new(server);
    settings.proxy_url = proxy::choose(&settings.cluster_url, cluster.proxy_url.as_deref())?;
    settings.root_cert = authorities(&cluster)?;
    if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some(ExecAuthCluster::try_from(&cluster).map_err(|error| BadKubeconfig(error.to_string()))?);
    }
    settings.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
    settings.disable_compression = cluster.disable_compression.unwrap_or_default();
    settings.tls_server_name = cluster.tls_server_name;
    settings.default_namespace = namespace.unwrap_or_else(|| "default".into());
    settings.auth_info = user;
    Ok(settings)
}

fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, BadKubeconfig> {
    let (data, file) = (cluster.certificate_authority_data.as_deref(), cluster.certificate_authority.as_deref());
    let Some(pem) = kubeconfig::pem("certificate-authority", data, file)? else { return Ok(None) };
    let certificates: Vec<_> = tls::certificates_in(&pem).iter().map(|it| it.to_vec()).collect();
    if certificates.is_empty() {
        return Err(BadKubeconfig("the kubeconfig's certificate-authority holds no PEM certificate".into()));
    }
    Ok(Some(certificates))
}

/// What may be sent without TLS.
fn without_credentials(user: AuthInfo) -> AuthInfo {
    let AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, .. } = user;
    AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, ..AuthInfo::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_are_read_as_kubectl_reads_them() {
        let millis = |text: &str| text.parse::<Timeout>().ok().map(|it| it.0.map(|limit| limit.as_millis()));
        assert_eq!(["5", "1m30s", "250ms"].map(millis), [5_000, 90_000, 250].map(|limit| Some(Some(limit))));
        assert_eq!(["0", "0s"].map(millis), [Some(None); 2]);
        assert_eq!(["", "1.5", "-1s", "soon"].map(millis), [None; 4]);
    }
}
