//! From kubectl's flags and the kubeconfig to a client's settings.

use std::env;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use capi_check_go::parse_duration;
use capi_check_schema::syntax::closest;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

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
    /// The user to impersonate.
    pub as_user: Option<String>,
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
    pub(crate) async fn settings(&self) -> Result<Config, BadKubeconfig> {
        let files = self.files();
        let mut settings = if files.is_empty() && self.context.is_none() {
            Config::incluster().map_err(|_| BadKubeconfig(NO_KUBECONFIG.into()))?
        } else {
            self.settings_from(merge(&files)?).await?
        };
        let user = &mut settings.auth_info;
        if self.as_user.is_some() {
            user.impersonate = self.as_user.clone();
        }
        if !self.as_groups.is_empty() {
            user.impersonate_groups = Some(self.as_groups.clone());
        }
        if settings.default_namespace.is_empty() {
            settings.default_namespace = "default".into();
        }
        // The client's own retries go on for minutes.
        settings.default_retry = false;
        Ok(settings)
    }

    /// The kubeconfigs, and the certificates, keys, tokens and programs that they name.
    pub fn files_needed(&self) -> Vec<PathBuf> {
        let mut files = self.files();
        let mut named = Vec::new();
        // A pipe can be read only once.
        for kubeconfig in files.iter().filter(|file| file.is_file()).flat_map(Kubeconfig::read_from) {
            named.extend(kubeconfig.clusters.into_iter().filter_map(|it| it.cluster?.certificate_authority));
            for user in kubeconfig.auth_infos.into_iter().filter_map(|it| it.auth_info) {
                let program = user.exec.and_then(|exec| exec.command).filter(|it| Path::new(it).is_absolute());
                named
                    .extend([user.client_certificate, user.client_key, user.token_file, program].into_iter().flatten());
            }
        }
        files.extend(named.into_iter().map(PathBuf::from));
        files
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

    async fn settings_from(&self, kubeconfig: Kubeconfig) -> Result<Config, BadKubeconfig> {
        let contexts: Vec<_> = kubeconfig.contexts.iter().map(|context| context.name.clone()).collect();
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(|error| {
            BadKubeconfig(match error {
                KubeconfigError::CurrentContextNotSet => {
                    "the kubeconfig has no current context\nChoose one with --context, or pass --state.".into()
                }
                KubeconfigError::LoadContext(name) => match closest(&name, contexts.iter().map(String::as_str)) {
                    Some(near) => format!("the kubeconfig has no context {name:?}\nDid you mean {near:?}?"),
                    None => {
                        format!("the kubeconfig has no context {name:?}\n`kubectl config get-contexts` lists them.")
                    }
                },
                error => format!("the kubeconfig cannot be used: {error}"),
            })
        })
    }
}

const NO_KUBECONFIG: &str = "there is no kubeconfig in KUBECONFIG or at ~/.kube/config\n\
    Name one with --kubeconfig, or work without a cluster: pass --state, or --base to plan.";

/// The first file that sets something wins.
fn merge(files: &[PathBuf]) -> Result<Kubeconfig, BadKubeconfig> {
    files.iter().try_fold(Kubeconfig::default(), |merged, file| {
        let mut next = Kubeconfig::read_from(file).map_err(|error| unreadable(file, &error))?;
        // kubectl writes an empty name where there is no current context.
        next.current_context.take_if(|name| name.is_empty());
        merged.merge(next).map_err(|error| unreadable(file, &error))
    })
}

fn unreadable(file: &Path, error: &KubeconfigError) -> BadKubeconfig {
    let cause = match error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        // The parser's message quotes the file, tokens and all.
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(place) => format!("it is broken at line {}, column {}", place.line(), place.column()),
            None => "it is not a kubeconfig".into(),
        },
        error => error.to_string(),
    };
    BadKubeconfig(format!("cannot read the kubeconfig {}: {cause}", file.display()))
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
