//! From a client's settings to the client.
//!
//! kube's own builder takes no TLS settings from outside, and runs a credential plugin three times.

use std::error::Error;
use std::sync::Arc;

use futures::future::BoxFuture;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Uri};
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tower::filter::AsyncFilterLayer;
use tower::{BoxError, Service, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use crate::connection::cause_of;
use crate::credentials::Credentials;
use crate::{BadKubeconfig, proxy, tls};

struct Parts {
    settings: Config,
    credentials: Arc<Credentials>,
    tls: ClientConfig,
    server_name: Option<ServerName<'static>>,
}

pub(crate) async fn client(mut settings: Config) -> Result<Client, BadKubeconfig> {
    let server_name = settings.tls_server_name.clone().map(ServerName::try_from).transpose();
    let server_name = server_name.map_err(|_| BadKubeconfig("the tls-server-name is not a host's name".into()))?;
    let credentials = Arc::new(Credentials::of(&settings.auth_info).await?);
    let tls = tls::config(&settings, credentials.clone()).map_err(|error| BadKubeconfig(error.to_string()))?;
    // That leaves passwords and auth providers to kube.
    let user = &mut settings.auth_info;
    (user.token, user.token_file, user.exec) = (None, None, None);
    Parts { settings, credentials, tls, server_name }.routed().map_err(|error| BadKubeconfig(cause_of(&error)))
}

impl Parts {
    fn routed(&self) -> kube::Result<Client> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        let Some(url) = self.settings.proxy_url.clone() else { return self.over(tcp) };
        let login = proxy::login(&url);
        if matches!(url.scheme_str(), Some("http" | "https")) {
            let tunnel = Tunnel::new(url, self.secured(tcp));
            self.over(match login.and_then(|(user, password)| basic(&user, &password)) {
                Some(header) => tunnel.with_auth(header),
                None => tunnel,
            })
        } else {
            let socks = SocksV5::new(url, tcp);
            self.over(match login {
                Some((user, password)) => socks.with_auth(user, password),
                None => socks,
            })
        }
    }

    /// Adds TLS for `https` addresses.
    fn secured<C>(&self, connector: C) -> HttpsConnector<C> {
        let mut builder = HttpsConnectorBuilder::new().with_tls_config(self.tls.clone()).https_or_http();
        if let Some(name) = &self.server_name {
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone()));
        }
        builder.enable_http1().wrap_connector(connector)
    }

    fn over<C>(&self, connector: C) -> kube::Result<Client>
    where
        C: Service<Uri> + Clone + Send + Sync + 'static,
        C::Response: Connection + Read + Write + Send + Unpin + 'static,
        C::Future: Send + 'static,
        C::Error: Error + Send + Sync + 'static,
    {
        let settings = &self.settings;
        let mut connector = TimeoutConnector::new(self.secured(connector));
        connector.set_connect_timeout(settings.connect_timeout);
        connector.set_write_timeout(settings.write_timeout);
        let pool: hyper_util::client::legacy::Client<_, Body> =
            hyper_util::client::legacy::Builder::new(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .build(connector);

        let credentials = self.credentials.clone();
        let service = ServiceBuilder::new()
            .layer(settings.base_uri_layer())
            .layer(DecompressionLayer::new().gzip(!settings.disable_compression))
            .option_layer(settings.auth_layer()?)
            .layer(AsyncFilterLayer::new(move |request: Request<Body>| signed(credentials.clone(), request)))
            .layer(settings.extra_headers_layer()?)
            .map_err(BoxError::from)
            .service(pool);
        Ok(Client::new(service, settings.default_namespace.clone()))
    }
}

fn signed(
    credentials: Arc<Credentials>,
    mut request: Request<Body>,
) -> BoxFuture<'static, Result<Request<Body>, String>> {
    Box::pin(async move {
        if let Some(header) = credentials.header().await? {
            request.headers_mut().insert(AUTHORIZATION, header);
        }
        Ok(request)
    })
}

fn basic(user: &str, password: &str) -> Option<HeaderValue> {
    format!("Basic {}", data_encoding::BASE64.encode(format!("{user}:{password}").as_bytes())).try_into().ok()
}
