//! Calling runtime extensions: at a URL, at their Service, or through the API server.

mod address;
mod route;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use capi_check::ask::{Answer, Failure, HookCall};
use capi_check::live::{Lookup, Source};
use kube::Config;
use kube::config::AuthInfo;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::OnceCell;

pub use self::address::ExtensionUrl;
use self::address::{Base, ClientConfig};
use self::route::Route;
use crate::credentials::Credentials;
use crate::{Connection, proxy, tls, transport};

const GROUP: &str = "runtime.cluster.x-k8s.io";

/// How extensions are reached.
#[derive(Clone, Debug, Default)]
pub struct ExtensionAccess {
    /// Whether any extension may be called at the address in its stored ExtensionConfig.
    pub calls_stored: bool,
    /// Each replaces the address in its ExtensionConfig.
    pub urls: Vec<ExtensionUrl>,
    /// The PEM certificates to trust at those URLs. Otherwise the stored `caBundle`, or else the system's.
    pub ca_file: Option<PathBuf>,
    /// The PEM files of a client certificate and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// Whether a Service is called at its own address, as only a pod can. Otherwise the API server passes calls on.
    pub reaches_services: bool,
}

/// A file of an [`ExtensionAccess`] cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadExtensionAccess(String);

/// The extensions of one management cluster, for one check.
pub struct Extensions<'a> {
    access: &'a ExtensionAccess,
    /// Or why there is none.
    cluster: Result<&'a Connection, String>,
    stored: OnceCell<Result<HashMap<String, ClientConfig>, String>>,
    routes: Mutex<HashMap<String, Arc<RouteSlot>>>,
}

type RouteSlot = OnceCell<Result<Route, String>>;

impl ExtensionAccess {
    /// Finds a fault in the files before anything is asked.
    pub async fn check(&self) -> Result<(), BadExtensionAccess> {
        self.authorities().and_then(certificates).map_err(BadExtensionAccess)?;
        let unusable = |cause| BadExtensionAccess(format!("the extensions' client certificate is unusable: {cause}"));
        Credentials::of(&self.user()).await.map(drop).map_err(unusable)
    }

    fn authorities(&self) -> Result<Option<Vec<u8>>, String> {
        let read = |file: &PathBuf| fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()));
        self.ca_file.as_ref().map(read).transpose()
    }

    /// Nothing in it comes from a kubeconfig.
    fn user(&self) -> AuthInfo {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let (client_certificate, client_key) = self.identity.as_ref().map(|(a, b)| (text(a), text(b))).unzip();
        AuthInfo { client_certificate, client_key, ..AuthInfo::default() }
    }
}

impl<'a> Extensions<'a> {
    /// It reads and sends nothing until it is asked to.
    pub fn new(access: &'a ExtensionAccess, cluster: Result<&'a Connection, String>) -> Self {
        Self { access, cluster, stored: OnceCell::new(), routes: Mutex::default() }
    }

    /// What the extension answers, or why it does not.
    pub async fn call(&self, call: &HookCall) -> Answer {
        let slot = self.routes.lock().entry(call.extension.clone()).or_default().clone();
        match slot.get_or_init(|| self.route_to(&call.extension)).await {
            Ok(route) => route.call(call).await,
            Err(cause) => Answer::Failed(Failure::Unreachable, cause.clone()),
        }
    }

    async fn route_to(&self, name: &str) -> Result<Route, String> {
        if let Some(given) = self.access.urls.iter().rfind(|url| url.name == name) {
            return self.route_to_given(given).await;
        }
        if !self.access.calls_stored {
            return Err("no URL is given for it".into());
        }
        let config = self.stored_config(name).await?;
        let mut settings;
        let base = match (&config.url, &config.service) {
            (Some(url), _) => {
                let base = Some(Base::parse(url)?).filter(Base::is_encrypted).ok_or("its stored URL is not https")?;
                settings = settings_for(&base)?;
                base
            }
            (None, Some(service)) if self.access.reaches_services => {
                let base = service.base()?;
                settings = Config::new(base.origin.clone());
                base
            }
            (None, Some(service)) => {
                let client = self.cluster.clone()?.client().clone();
                return Ok(Route::new(client, service.proxy_path()?, Some(service.namespace.clone())));
            }
            (None, None) => return Err("its stored ExtensionConfig has no address".into()),
        };
        settings.root_cert = certificates(config.authorities()?)?;
        self.direct(settings, base).await
    }

    async fn route_to_given(&self, ExtensionUrl { name, base }: &ExtensionUrl) -> Result<Route, String> {
        let mut settings = settings_for(base)?;
        settings.root_cert = certificates(self.access.authorities()?)?;
        if base.is_encrypted()
            && settings.root_cert.is_none()
            && let Ok(config) = self.stored_config(name).await
        {
            settings.root_cert = certificates(config.authorities()?)?;
            // A port-forward leads to the Service, whose certificate does not name this machine.
            let forwarded = config.service.as_ref().filter(|_| proxy::is_loopback(&base.origin));
            settings.tls_server_name = forwarded.map(|service| service.host());
        }
        self.direct(settings, base.clone()).await
    }

    async fn direct(&self, mut settings: Config, base: Base) -> Result<Route, String> {
        settings.auth_info = self.access.user();
        let client = transport::client(settings).await.map_err(|error| error.to_string())?;
        Ok(Route::new(client, base.path, None))
    }

    /// From the API server itself: a state or a base is a file, which the change under review may have written.
    async fn stored_config(&self, name: &str) -> Result<&ClientConfig, String> {
        let stored = self.stored.get_or_init(|| self.read_configs()).await.as_ref().map_err(Clone::clone)?;
        stored.get(name).ok_or_else(|| format!("the cluster has no ExtensionConfig {name} to take its address from"))
    }

    async fn read_configs(&self) -> Result<HashMap<String, ClientConfig>, String> {
        let cluster = self.cluster.clone()?;
        let unread = |error: capi_check::live::Error| format!("its address cannot be read: {}", error.headline());
        let served = cluster.resources(&|group| group == GROUP).await.map_err(unread)?;
        let Some(resource) = served.iter().find(|it| it.kind == "ExtensionConfig") else { return Ok(HashMap::new()) };
        let configs = cluster.find(Lookup { resource, namespace: None, labels: None, name: None }).await;
        let entry = |config: &Arc<capi_check::Object>| {
            let address = ClientConfig::deserialize(&config.parse()["spec"]["clientConfig"]);
            (config.name().to_owned(), address.unwrap_or_default())
        };
        Ok(configs.map_err(unread)?.iter().map(entry).collect())
    }
}

/// With the environment's proxy, which loopback never has.
fn settings_for(base: &Base) -> Result<Config, String> {
    let mut settings = Config::new(base.origin.clone());
    settings.proxy_url = proxy::choose(&base.origin, None).map_err(|error| error.to_string())?;
    Ok(settings)
}

fn certificates(pem: Option<Vec<u8>>) -> Result<Option<Vec<Vec<u8>>>, String> {
    let Some(pem) = pem else { return Ok(None) };
    let all: Vec<_> = tls::certificates_in(&pem).iter().map(|it| it.to_vec()).collect();
    if all.is_empty() { Err("the extension's CA bundle holds no PEM certificate".into()) } else { Ok(Some(all)) }
}
