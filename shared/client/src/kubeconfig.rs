//! Kubeconfig files, read as leniently as kubectl reads them: an empty value is no value.

use std::fs;
use std::path::{Path, PathBuf, is_separator};

use capi_check_schema::syntax::closest;
use kube::config::{AuthInfo, Cluster, NamedAuthInfo, NamedCluster};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::BadKubeconfig;

/// The entries of some files, in their order. The first with a name wins.
#[derive(Default)]
pub(crate) struct Kubeconfig {
    current_context: Option<String>,
    clusters: Vec<(String, Cluster)>,
    users: Vec<(String, AuthInfo)>,
    contexts: Vec<(String, Context)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Document {
    current_context: Option<String>,
    clusters: Option<Vec<NamedCluster>>,
    users: Option<Vec<NamedAuthInfo>>,
    contexts: Option<Vec<NamedContext>>,
}

#[derive(Deserialize)]
struct NamedContext {
    name: Option<String>,
    context: Option<Context>,
}

#[derive(Default, Deserialize)]
struct Context {
    cluster: Option<String>,
    user: Option<String>,
    namespace: Option<String>,
}

/// What one context stands for.
pub(crate) struct Selection {
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub namespace: Option<String>,
}

impl Kubeconfig {
    pub fn read(files: &[PathBuf]) -> Result<Self, BadKubeconfig> {
        let mut merged = Self::default();
        for file in files {
            let documents = documents_in(file)
                .map_err(|cause| BadKubeconfig(format!("cannot read the kubeconfig {}: {cause}", file.display())))?;
            for document in documents {
                merged.add(document, file.parent().unwrap_or(file));
            }
        }
        Ok(merged)
    }

    fn add(&mut self, document: Document, folder: &Path) {
        self.current_context = self.current_context.take().or(document.current_context.filter(|it| !it.is_empty()));
        for NamedCluster { name, cluster, .. } in document.clusters.unwrap_or_default() {
            self.clusters.push((name, tidy_cluster(cluster.unwrap_or_default(), folder)));
        }
        for NamedAuthInfo { name, auth_info, .. } in document.users.unwrap_or_default() {
            self.users.push((name, tidy_user(auth_info.unwrap_or_default(), folder)));
        }
        for NamedContext { name, context } in document.contexts.unwrap_or_default() {
            self.contexts.push((name.unwrap_or_default(), context.unwrap_or_default()));
        }
    }

    /// The certificates, keys, tokens and programs that the entries name.
    pub fn files_named(self) -> Vec<PathBuf> {
        let mut named: Vec<_> = self.clusters.into_iter().map(|(_, cluster)| cluster.certificate_authority).collect();
        for (_, user) in self.users {
            let program = user.exec.and_then(|exec| exec.command).filter(|it| it.contains(is_separator));
            named.extend([user.client_certificate, user.client_key, user.token_file, program]);
        }
        named.into_iter().flatten().map(PathBuf::from).collect()
    }

    /// This context or the current one, with this user or its own.
    pub fn select(&self, context: Option<&str>, user: Option<&str>) -> Result<Selection, BadKubeconfig> {
        let name = context.or(self.current_context.as_deref()).ok_or_else(|| {
            let help =
                "Choose one with --context, or pass --state. To plan between manifests, pass --base or --base-ref.";
            BadKubeconfig(format!("the kubeconfig has no current context\n{help}"))
        })?;
        let context = entry(&self.contexts, "context", name)?;
        let cluster = entry(&self.clusters, "cluster", context.cluster.as_deref().unwrap_or_default())?;
        let user = match user {
            Some(name) => Some(entry(&self.users, "user", name)?),
            // A context whose user is missing is anonymous.
            None => entry(&self.users, "user", context.user.as_deref().unwrap_or_default()).ok(),
        };
        let namespace = context.namespace.clone().filter(|it| !it.is_empty());
        Ok(Selection { cluster: cluster.clone(), user: user.cloned().unwrap_or_default(), namespace })
    }
}

fn documents_in(file: &Path) -> Result<Vec<Document>, String> {
    let bytes = fs::read(file).map_err(|error| error.to_string())?;
    // A byte order mark may say that it is UTF-16, which PowerShell writes.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // The parser's message quotes the file, tokens and all.
    serde_saphyr::from_multiple(&text).map_err(|error| match error.location() {
        Some(place) => format!("it is broken at line {}, column {}", place.line(), place.column()),
        None => "it is not a kubeconfig".into(),
    })
}

fn entry<'a, T>(entries: &'a [(String, T)], kind: &str, name: &str) -> Result<&'a T, BadKubeconfig> {
    if let Some((_, found)) = entries.iter().find(|(other, _)| other == name) {
        return Ok(found);
    }
    let help = match closest(name, entries.iter().map(|(other, _)| other.as_str())) {
        Some(near) => format!("Did you mean {near:?}?"),
        None => format!("`kubectl config get-{kind}s` lists them."),
    };
    Err(BadKubeconfig(format!("the kubeconfig has no {kind} {name:?}\n{help}")))
}

fn tidy_cluster(mut cluster: Cluster, folder: &Path) -> Cluster {
    let Cluster { server, certificate_authority_data, proxy_url, tls_server_name, .. } = &mut cluster;
    for text in [server, certificate_authority_data, proxy_url, tls_server_name] {
        text.take_if(|it| it.is_empty());
    }
    resolve(&mut cluster.certificate_authority, folder);
    cluster
}

fn tidy_user(mut user: AuthInfo, folder: &Path) -> AuthInfo {
    for text in
        [&mut user.username, &mut user.client_certificate_data, &mut user.impersonate, &mut user.impersonate_uid]
    {
        text.take_if(|it| it.is_empty());
    }
    for secret in [&mut user.token, &mut user.client_key_data] {
        secret.take_if(|it: &mut SecretString| it.expose_secret().is_empty());
    }
    for path in [&mut user.client_certificate, &mut user.client_key, &mut user.token_file] {
        resolve(path, folder);
    }
    // A bare name is looked for on the PATH.
    if let Some(exec) = &mut user.exec
        && exec.command.as_ref().is_some_and(|it| it.contains(is_separator))
    {
        resolve(&mut exec.command, folder);
    }
    user
}

/// A relative path starts at the folder of the kubeconfig that holds it.
fn resolve(path: &mut Option<String>, folder: &Path) {
    *path = path.take().filter(|it| !it.is_empty()).map(|it| folder.join(it).to_string_lossy().into_owned());
}

/// The PEM text of a field that is given in base64, or else as a file. `field` is the name of the latter.
pub(crate) fn pem(field: &str, data: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>, BadKubeconfig> {
    let text = match (data, file) {
        (Some(data), _) => data_encoding::BASE64
            .decode(data.replace(['\r', '\n'], "").as_bytes())
            .map_err(|_| format!("the kubeconfig's {field}-data is not base64")),
        (None, Some(file)) => fs::read(file).map_err(|error| format!("cannot read the {field} {file}: {error}")),
        (None, None) => return Ok(None),
    };
    text.map(Some).map_err(BadKubeconfig)
}
