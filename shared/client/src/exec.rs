//! Running a kubeconfig's credential plugin, by the protocol `client.authentication.k8s.io`.

use std::io::{self, ErrorKind, IsTerminal};
use std::process::{Command, Stdio};

use http::HeaderValue;
use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use crate::tls::Identity;
use crate::token::bearer;

/// What one run gave: a token, a certificate or both.
pub(crate) struct Issued {
    pub header: Option<HeaderValue>,
    pub identity: Option<Identity>,
    expiry: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

impl Issued {
    pub fn has_expired(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry < Timestamp::now())
    }
}

/// Blocks until the plugin ends. No message holds its stdout or its arguments.
pub(crate) fn run(plugin: &ExecConfig) -> Result<Issued, String> {
    let output = command(plugin)?.output().map_err(|error| match &plugin.install_hint {
        Some(hint) if error.kind() == ErrorKind::NotFound => format!("the credential plugin is missing\n{hint}"),
        _ => format!("the credential plugin does not start: {error}"),
    })?;
    if !output.status.success() {
        return Err(format!("the credential plugin failed with {}", output.status));
    }
    let ExecCredential { status } =
        serde_saphyr::from_slice(&output.stdout).map_err(|_| "the credential plugin printed no ExecCredential")?;
    let [token, certificate, key] =
        [status.token, status.client_certificate_data, status.client_key_data].map(|it| it.filter(|it| !it.is_empty()));
    let header = token.as_deref().map(bearer).transpose()?;
    let identity = Identity::of(certificate.map(String::into_bytes), key.map(String::into_bytes))?;
    if header.is_none() && identity.is_none() {
        return Err("the credential plugin gave neither a token nor a certificate".into());
    }
    Ok(Issued { header, identity, expiry: status.expiration_timestamp })
}

fn command(plugin: &ExecConfig) -> Result<Command, String> {
    let has_terminal = io::stdin().is_terminal();
    let is_interactive = match plugin.interactive_mode {
        Some(ExecInteractiveMode::Never) => false,
        Some(ExecInteractiveMode::Always) if !has_terminal => {
            return Err("the credential plugin has interactiveMode Always, and stdin is not a terminal".into());
        }
        _ => has_terminal,
    };
    let mut spec = json!({"interactive": is_interactive});
    if let Some(cluster) = &plugin.cluster {
        spec["cluster"] = json!(cluster);
    }
    let request = json!({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec});

    let mut command = Command::new(plugin.command.as_deref().ok_or("the credential plugin has no command")?);
    command.args(plugin.args.iter().flatten());
    command.envs(plugin.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value"))));
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    // Even without a terminal, stderr may say where to log in.
    command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() }).stderr(Stdio::inherit());
    Ok(command)
}
