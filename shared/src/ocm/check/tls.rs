//! The ConfigMap `ocm-tls-profile`, which the operator turns into flags of its Deployments.

use capi_check_schema::path::FieldPath;
use capi_check_schema::withheld::{is_withheld, same};

use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm::release::{Behaviour, OcmRelease};
use crate::ocm::types::OcmRole;
use crate::report::codes::ocm::IGNORED_SETTING;
use crate::report::codes::ocm_rules::INVALID_TLS_PROFILE;
use crate::report::{Finding, Severity};

pub(super) const TLS_PROFILE: &str = "ocm-tls-profile";

const TLS_12: &str = "VersionTLS12";
const TLS_13: &str = "VersionTLS13";
/// The name that the operator passes on, and another that it accepts.
const VERSIONS: [(&str, &str); 5] =
    [("VersionTLS10", "TLSv1.0"), ("VersionTLS11", "TLSv1.1"), (TLS_12, "TLSv1.2"), (TLS_12, ""), (TLS_13, "TLSv1.3")];

/// What one operator makes of the profile. It is empty for a release that reads none.
#[derive(Clone, Default)]
pub(super) struct TlsProfile {
    pub min_version: &'static str,
    pub cipher_suites: String,
    pub findings: Vec<Finding>,
}

impl TlsProfile {
    pub fn read(profile: Option<&Object>, role: OcmRole, release: OcmRelease) -> Self {
        match (role, profile) {
            _ if !Self::is_read(role, release) => Self::default(),
            (_, Some(profile)) => Self::parse(profile),
            (OcmRole::Hub, None) => Self { min_version: TLS_12, ..Self::default() },
            (OcmRole::Agent, None) => Self::default(),
        }
    }

    pub fn is_read(role: OcmRole, release: OcmRelease) -> bool {
        release.has(match role {
            OcmRole::Hub => Behaviour::PassesTlsProfile,
            OcmRole::Agent => Behaviour::PassesTlsProfileToAgents,
        })
    }

    pub fn stops_operator(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    fn parse(profile: &Object) -> Self {
        let data = &profile.value()["data"];
        let mut findings = Vec::new();
        let mut say = |code, key, message: String, help: &str| {
            findings.push(FieldError::new(code, FieldPath::of("data").field(key), message).help(help).on(profile));
        };
        let written = data.str_at("minTLSVersion").trim();
        let version = VERSIONS.iter().find(|(name, alias)| same(name, written) || same(alias, written));
        if version.is_none() {
            let message = format!("the operator applies nothing more, since it knows no TLS version {written:?}");
            say(&INVALID_TLS_PROFILE, "minTLSVersion", message, "write VersionTLS12 or VersionTLS13");
        }
        let min_version = version.map_or("", |(name, _)| *name);

        let suites = data.str_at("cipherSuites").split(',').map(str::trim).filter(|name| !name.is_empty());
        let (known, unknown): (Vec<_>, Vec<_>) = suites.partition(|name| is_cipher_suite(name) || is_withheld(name));
        let use_iana = "use IANA's names, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256";
        if known.is_empty() && !unknown.is_empty() {
            let message = "the operator applies nothing more, since it knows none of the cipher suites";
            say(&INVALID_TLS_PROFILE, "cipherSuites", message.into(), use_iana);
        } else if !unknown.is_empty() {
            let message = format!("the operator skips the unknown cipher suites {}", unknown.join(", "));
            say(&IGNORED_SETTING, "cipherSuites", message, use_iana);
        } else if !known.is_empty() && min_version == TLS_13 {
            let message = "the cipher suites of TLS 1.3 cannot be chosen";
            say(&IGNORED_SETTING, "cipherSuites", message.into(), "leave cipherSuites out");
        }
        Self { min_version, cipher_suites: known.join(","), findings }
    }
}

/// Whether Go has a suite of this name, secure or not.
fn is_cipher_suite(name: &str) -> bool {
    const CHACHA: &str = "CHACHA20_POLY1305_SHA256";
    const AES_GCM: [&str; 2] = ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384"];
    const OLD: [&str; 4] = ["RC4_128_SHA", "AES_128_CBC_SHA", "AES_256_CBC_SHA", "AES_128_CBC_SHA256"];
    match name.split_once("_WITH_") {
        None => name.strip_prefix("TLS_").is_some_and(|cipher| cipher == CHACHA || AES_GCM.contains(&cipher)),
        Some(("TLS_RSA" | "TLS_ECDHE_RSA", "3DES_EDE_CBC_SHA") | ("TLS_ECDHE_RSA" | "TLS_ECDHE_ECDSA", CHACHA)) => true,
        Some(("TLS_RSA" | "TLS_ECDHE_RSA" | "TLS_ECDHE_ECDSA", cipher)) => {
            AES_GCM.contains(&cipher) || OLD.contains(&cipher)
        }
        Some(_) => false,
    }
}
