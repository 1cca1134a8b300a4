//! Putting the server together and listening.

use std::path::Path;
use std::sync::Arc;

use actix_web::http::header;
use actix_web::middleware::{Compress, Condition, DefaultHeaders, from_fn};
use actix_web::web::Data;
use actix_web::{App, HttpServer};
use anyhow::{Context, Result};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::args::Args;
use crate::body::Bodies;
use crate::live::Live;
use crate::log::Log;
use crate::memory::Memory;
use crate::metrics::Metrics;
use crate::routes::Server;
use crate::workers::Workers;
use crate::{middleware, openapi, reply, routes};

/// Serves until SIGTERM, and then until the requests in progress have their answers.
pub(crate) async fn until_stopped(args: Args, log: &Log) -> Result<()> {
    let tls = args.tls_cert.as_deref().zip(args.tls_key.as_deref()).map(|(chain, key)| tls(chain, key)).transpose()?;
    let is_live = args.cluster.live;
    let (memory, timeout) = (Memory::new(args.limits.max_memory_bytes()), args.limits.timeout());
    let live = if is_live { Some(Live::start(args.cluster, memory.clone()).await?) } else { None };
    let (bodies, workers) = (Bodies::new(args.limits, args.cors_origin.clone()), Workers::new(args.limits));
    let server = Data::new(Server { bodies, workers, memory, timeout, live });
    let metrics = Data::new(Metrics::new(log.lost_lines()));
    let specification = if is_live { openapi::complete() } else { openapi::stateless() };

    let app = move || {
        let headers = DefaultHeaders::new()
            .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .add((header::CACHE_CONTROL, "no-store"));
        App::new()
            .app_data(server.clone())
            .app_data(metrics.clone())
            .configure(|app| routes::register(app, specification.clone()))
            .wrap(from_fn(reply::within_limits))
            .wrap(Condition::new(!args.cors_origin.is_empty(), middleware::cors(&args.cors_origin)))
            .wrap(from_fn(middleware::problem_documents))
            .wrap(headers)
            .wrap(Compress::default())
            .wrap(from_fn(middleware::observe))
    };
    // A client that hangs up cancels its check. One that stays may need the time limit twice: to send, and to be checked.
    let http =
        HttpServer::new(app).h1_allow_half_closed(false).tcp_nodelay(true).shutdown_timeout(2 * timeout.as_secs());
    #[cfg(target_os = "linux")]
    let http = http.on_connect(move |connection, _| reply::close_when_stalled(connection, timeout));
    let http = match tls {
        Some(tls) => http.bind_rustls_0_23(&args.listen, tls),
        None => http.bind(&args.listen),
    };
    let http = http.with_context(|| format!("cannot listen on {}", args.listen))?;
    for (address, scheme) in http.addrs_with_scheme() {
        tracing::info!(url = format!("{scheme}://{address}"), "listening");
        if is_live && scheme == "http" && !address.ip().is_loopback() {
            tracing::warn!("callers' tokens arrive unencrypted: pass --tls-cert, or put a TLS proxy in front");
        }
    }
    Ok(http.run().await?)
}

fn tls(chain: &Path, key: &Path) -> Result<ServerConfig> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates = certificates.with_context(|| format!("cannot read the certificate {}", chain.display()))?;
    let private =
        PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read the key {}", key.display()))?;
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    (builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(certificates, private))
        .with_context(|| format!("cannot serve with {} and {}", chain.display(), key.display()))
}
