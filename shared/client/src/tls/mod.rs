//! TLS that accepts the certificates which Go's does.

mod trust;

use std::sync::Arc;

use kube::Config;
use rustls::ClientConfig;
use rustls::client::ResolvesClientCert;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use x509_parser::parse_x509_certificate;

use trust::Trust;

/// A client certificate with its key.
#[derive(Clone)]
pub(crate) struct Identity(pub Arc<CertifiedKey>);

impl Identity {
    /// From PEM texts. rustls's own check of the pair refuses X.509 version 1, which MicroK8s issues.
    pub fn of(certificate: Option<Vec<u8>>, key: Option<Vec<u8>>) -> Result<Option<Self>, String> {
        let Some(certificate) = certificate else { return Ok(None) };
        let key = key.ok_or("the client certificate has no key")?;
        let key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| "the client key is not an unencrypted PEM key")?;
        let key = default_provider().key_provider.load_private_key(key);
        let key = key.map_err(|error| format!("the client key cannot be used: {error}"))?;

        let chain = certificates_in(&certificate);
        let leaf = chain.first().and_then(|leaf| parse_x509_certificate(leaf).ok());
        let (_, leaf) = leaf.ok_or("the client certificate is not a PEM certificate")?;
        if key.public_key().is_some_and(|public| public.as_ref() != leaf.public_key().raw) {
            return Err("the client key does not belong to the client certificate".into());
        }
        Ok(Some(Self(Arc::new(CertifiedKey::new(chain.clone(), key)))))
    }
}

/// Whatever else a PEM text holds is skipped.
pub(crate) fn certificates_in(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).flatten().collect()
}

pub(crate) fn config(settings: &Config, client: Arc<dyn ResolvesClientCert>) -> Result<ClientConfig, rustls::Error> {
    let provider = Arc::new(default_provider());
    let uses_tls =
        settings.proxy_url.iter().chain([&settings.cluster_url]).any(|url| url.scheme_str() == Some("https"));
    // A machine may have no roots of its own, so they are loaded only if they are needed.
    let verifier: Arc<dyn ServerCertVerifier> =
        if uses_tls && settings.root_cert.is_none() && !settings.accept_invalid_certs {
            Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?)
        } else {
            Arc::new(Trust::new(settings, provider.signature_verification_algorithms))
        };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_client_cert_resolver(client))
}
