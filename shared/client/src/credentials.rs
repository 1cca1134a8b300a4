//! What tells the server who is asking: a token, a client certificate, or what a credential plugin gives.

use std::fmt;
use std::sync::Arc;

use http::HeaderValue;
use kube::config::{AuthInfo, ExecConfig};
use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;

use crate::exec::{self, Issued};
use crate::tls::Identity;
use crate::token::Token;
use crate::{BadKubeconfig, kubeconfig};

pub(crate) enum Credentials {
    Given { token: Option<Token>, identity: Option<Identity> },
    Plugin(Box<Plugin>),
}

pub(crate) struct Plugin {
    config: ExecConfig,
    issued: parking_lot::Mutex<Issued>,
    /// Requests that find the credential expired share one run.
    renewal: tokio::sync::Mutex<()>,
}

impl Credentials {
    /// The plugin runs only for a user who has nothing else.
    pub async fn of(user: &AuthInfo) -> Result<Self, BadKubeconfig> {
        let (token, identity) = (Token::of(user)?, identity_of(user)?);
        match &user.exec {
            Some(config) if token.is_none() && identity.is_none() && user.username.is_none() => {
                let issued = run(config).await.map_err(BadKubeconfig)?.into();
                Ok(Self::Plugin(Box::new(Plugin { config: config.clone(), issued, renewal: Default::default() })))
            }
            _ => Ok(Self::Given { token, identity }),
        }
    }

    /// The `Authorization` header for the next request.
    pub async fn header(&self) -> Result<Option<HeaderValue>, String> {
        match self {
            Self::Given { token, .. } => Ok(token.as_ref().map(Token::header)),
            Self::Plugin(plugin) => {
                let _alone = plugin.renewal.lock().await;
                let has_expired = plugin.issued.lock().has_expired();
                if has_expired {
                    let fresh = run(&plugin.config).await?;
                    *plugin.issued.lock() = fresh;
                }
                Ok(plugin.issued.lock().header.clone())
            }
        }
    }

    fn identity(&self) -> Option<Identity> {
        match self {
            Self::Given { identity, .. } => identity.clone(),
            Self::Plugin(plugin) => plugin.issued.lock().identity.clone(),
        }
    }
}

async fn run(plugin: &ExecConfig) -> Result<Issued, String> {
    let plugin = plugin.clone();
    tokio::task::spawn_blocking(move || exec::run(&plugin)).await.map_err(|error| error.to_string())?
}

fn identity_of(user: &AuthInfo) -> Result<Option<Identity>, BadKubeconfig> {
    let (data, file) = (user.client_certificate_data.as_deref(), user.client_certificate.as_deref());
    let certificate = kubeconfig::pem("client-certificate", data, file)?;
    let data = user.client_key_data.as_ref().map(|key| key.expose_secret());
    let key = kubeconfig::pem("client-key", data, user.client_key.as_deref())?;
    Identity::of(certificate, key).map_err(BadKubeconfig)
}

impl ResolvesClientCert for Credentials {
    fn resolve(&self, _authorities: &[&[u8]], _schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.identity().map(|identity| identity.0)
    }

    fn has_certs(&self) -> bool {
        self.identity().is_some()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Credentials").finish_non_exhaustive()
    }
}
