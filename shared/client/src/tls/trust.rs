//! Checking a server's certificate against the kubeconfig's.
//!
//! Go differs from rustls in two ways. A certificate that is itself among the trusted ones needs no issuer. And a
//! trusted one vouches for others only while it is valid, and only if it is an authority.

use std::fs;
use std::path::PathBuf;

use kube::Config;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_parser::certificate::X509Certificate;
use x509_parser::parse_x509_certificate;
use x509_parser::x509::X509Version;

use super::certificates_in;

#[derive(Debug)]
pub(super) struct Trust {
    is_waived: bool,
    trusted: Vec<CertificateDer<'static>>,
    /// A pod's authority may be rotated while it runs.
    file: Option<PathBuf>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub fn new(settings: &Config, algorithms: WebPkiSupportedAlgorithms) -> Self {
        let trusted = settings.root_cert.iter().flatten().cloned().map(CertificateDer::from).collect();
        Self { is_waived: settings.accept_invalid_certs, trusted, file: settings.root_cert_file.clone(), algorithms }
    }

    fn trusted_now(&self) -> Vec<CertificateDer<'static>> {
        let reread = self.file.as_ref().and_then(|file| fs::read(file).ok()).map(|pem| certificates_in(&pem));
        reread.filter(|it| !it.is_empty()).unwrap_or_else(|| self.trusted.clone())
    }
}

/// What is left to check of a trusted certificate, apart from its name. It serves, or else it vouches for one that does.
fn usable(der: &[u8], now: UnixTime) -> Result<X509Certificate<'_>, CertificateError> {
    let (_, certificate) = parse_x509_certificate(der).map_err(|_| CertificateError::BadEncoding)?;
    let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
    if now < certificate.validity().not_before.timestamp() {
        return Err(CertificateError::NotValidYet);
    }
    if now > certificate.validity().not_after.timestamp() {
        return Err(CertificateError::Expired);
    }
    let purposes = certificate.extended_key_usage().map_err(|_| CertificateError::BadEncoding)?;
    if purposes.is_some_and(|it| !it.value.any && !it.value.server_auth) {
        return Err(CertificateError::InvalidPurpose);
    }
    Ok(certificate)
}

fn is_authority(certificate: &X509Certificate) -> bool {
    let (Ok(constraints), Ok(usage)) = (certificate.basic_constraints(), certificate.key_usage()) else { return false };
    // Before version 3 there was no way to say so.
    constraints.map_or(certificate.version() != X509Version::V3, |it| it.value.ca)
        && usage.is_none_or(|it| it.value.key_cert_sign())
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.is_waived {
            return Ok(ServerCertVerified::assertion());
        }
        let (parsed, trusted) = (ParsedCertificate::try_from(leaf)?, self.trusted_now());
        if trusted.iter().any(|it| it[..] == leaf[..]) {
            usable(leaf, now)?;
        } else {
            let may_vouch = |der: &CertificateDer| usable(der, now).is_ok_and(|it| is_authority(&it));
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.into_iter().filter(|der| may_vouch(der)));
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all)?;
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.is_waived {
            return Ok(HandshakeSignatureValid::assertion());
        }
        crypto::verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.is_waived {
            return Ok(HandshakeSignatureValid::assertion());
        }
        crypto::verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
