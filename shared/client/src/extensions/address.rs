//! Where an extension answers. An address is typed on the command line, or read from the API server.

use std::str::FromStr;

use capi_check_schema::syntax::is_dns_label;
use data_encoding::BASE64;
use http::Uri;
use serde::Deserialize;

use crate::proxy;

/// A value of `--extension`: `NAME=URL`.
#[derive(Clone, Debug)]
pub struct ExtensionUrl {
    /// The name of the ExtensionConfig.
    pub name: String,
    pub(super) base: Base,
}

/// What precedes the path of a hook.
#[derive(Clone, Debug)]
pub(super) struct Base {
    pub origin: Uri,
    /// Empty, or with a slash in front and none behind.
    pub path: String,
}

/// The `spec.clientConfig` of an ExtensionConfig.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClientConfig {
    pub url: Option<String>,
    pub service: Option<Service>,
    ca_bundle: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Service {
    pub namespace: String,
    name: String,
    path: Option<String>,
    port: Option<u16>,
}

impl FromStr for ExtensionUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = text.split_once('=').filter(|(name, _)| is_dns_label(name));
        let (name, url) = named.ok_or("give NAME=URL, where NAME is that of an ExtensionConfig")?;
        let base = Base::parse(url)?;
        if !base.is_encrypted() && !proxy::is_loopback(&base.origin) {
            return Err("requests hold secrets, so plain HTTP is for loopback only: use https");
        }
        Ok(Self { name: name.into(), base })
    }
}

impl Base {
    pub fn parse(url: &str) -> Result<Self, &'static str> {
        const NO_URL: &str = "the address is not an http or https URL";
        if url.contains(['?', '#', '@']) {
            return Err("the URL must have no user, query or fragment");
        }
        let url: Uri = url.parse().or(Err(NO_URL))?;
        let scheme = url.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https")).ok_or(NO_URL)?;
        let authority = url.authority().filter(|it| !it.host().is_empty()).ok_or(NO_URL)?;
        Ok(Self { origin: format!("{scheme}://{authority}").parse().or(Err(NO_URL))?, path: plain_path(url.path())? })
    }

    pub fn is_encrypted(&self) -> bool {
        self.origin.scheme_str() == Some("https")
    }
}

impl ClientConfig {
    /// The PEM text of `caBundle`.
    pub fn authorities(&self) -> Result<Option<Vec<u8>>, &'static str> {
        let encoded = self.ca_bundle.as_deref().filter(|text| !text.is_empty());
        encoded.map(|text| BASE64.decode(text.as_bytes()).or(Err("its caBundle is not base64"))).transpose()
    }
}

impl Service {
    /// The name in its certificate.
    pub fn host(&self) -> String {
        format!("{}.{}.svc", self.name, self.namespace)
    }

    /// As a pod reaches it.
    pub fn base(&self) -> Result<Base, &'static str> {
        let path = self.checked_path()?;
        Base::parse(&format!("https://{}:{}{path}", self.host(), self.port()))
    }

    /// The path under which the API server passes requests on to it.
    pub fn proxy_path(&self) -> Result<String, &'static str> {
        let (Self { namespace, name, .. }, port, path) = (self, self.port(), self.checked_path()?);
        Ok(format!("/api/v1/namespaces/{namespace}/services/https:{name}:{port}/proxy{path}"))
    }

    fn port(&self) -> u16 {
        self.port.unwrap_or(443)
    }

    fn checked_path(&self) -> Result<String, &'static str> {
        if !is_dns_label(&self.namespace) || !is_dns_label(&self.name) {
            return Err("the name or namespace of its Service is not a DNS label");
        }
        plain_path(self.path.as_deref().unwrap_or_default())
    }
}

/// Any other path could lead to a hook that acts, or out of the API server's proxy with the user's credentials.
fn plain_path(path: &str) -> Result<String, &'static str> {
    let is_plain = |segment: &str| {
        !matches!(segment, "." | "..") && segment.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:".contains(c))
    };
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let path: Option<String> = segments.map(|segment| is_plain(segment).then(|| format!("/{segment}"))).collect();
    path.ok_or("the path must have only letters, digits and -._~: between its slashes, and no . or ..")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn plain_http_is_for_loopback_only() {
        let parse = |url: &str| format!("shop={url}").parse::<ExtensionUrl>().map(|it| it.base.path);
        for good in ["http://127.0.0.1:8/a/", "http://[::1]/a", "http://LOCALHOST/a", "https://ext.invalid//a"] {
            assert_eq!(parse(good).as_deref(), Ok("/a"), "{good}");
        }
        let elsewhere =
            ["http://ext.invalid", "http://127.0.0.1.invalid", "http://127.0.0.1@ext.invalid", "ftp://[::1]"];
        let odd = ["https://a.invalid/x?y", "https://a.invalid/#", "https://a.invalid/x/..", "a.invalid:443", ""];
        for bad in elsewhere.into_iter().chain(odd) {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_service_is_reached_under_its_own_name_and_path_only() {
        let service = |name: &str, path: &str| {
            Service::deserialize(json!({"namespace": "ext", "name": name, "path": path})).unwrap()
        };
        let base = service("shop", "v1/").base().unwrap();
        assert_eq!((base.origin.to_string(), base.path), ("https://shop.ext.svc:443/".into(), "/v1".into()));
        let proxied = service("shop", "/v1").proxy_path().unwrap();
        assert_eq!(proxied, "/api/v1/namespaces/ext/services/https:shop:443/proxy/v1");
        for (name, path) in [("shop", "/../../secrets"), ("shop", "/%2e%2e"), ("shop", "/x?"), ("a/b", "")] {
            assert!(service(name, path).base().is_err() && service(name, path).proxy_path().is_err(), "{name} {path}");
        }
    }
}
