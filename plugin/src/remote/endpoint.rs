//! The server's address, and the token that may be sent there.

use std::net::IpAddr;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use reqwest::Url;

const TOKEN_VARIABLE: &str = "CAPI_CHECK_TOKEN";

pub(super) struct Endpoint {
    /// Its path ends in a slash, so that routes are joined below it.
    pub url: Url,
    pub token: Option<String>,
}

impl Endpoint {
    /// No error repeats `url`, which may hold a password.
    pub fn new(url: &str, token: Option<String>) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url = url.context("--remote takes a URL that starts with https:// or http://")?;
        ensure!(
            url.username().is_empty() && url.password().is_none() && url.query().is_none(),
            "--remote takes a URL with no user, password or query\nGive a token with --remote-token-file."
        );
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let endpoint = Self { url, token };
        ensure!(
            endpoint.token.is_none() || endpoint.is_encrypted() || endpoint.is_loopback(),
            "a token is never sent over plain HTTP beyond loopback\n\
             Use an https:// URL, or leave out --remote-token-file and {TOKEN_VARIABLE}."
        );
        Ok(endpoint)
    }

    pub fn is_encrypted(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

/// No flag takes the token itself, since other users can read a command line.
pub(super) fn token(file: Option<&Path>) -> Result<Option<String>> {
    let (text, origin) = match (file, env::var(TOKEN_VARIABLE)) {
        (Some(file), _) => {
            let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
            (text, file.display().to_string())
        }
        (None, Ok(text)) if !text.is_empty() => (text, TOKEN_VARIABLE.into()),
        (None, _) => return Ok(None),
    };
    let token = text.trim();
    ensure!(!token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()), "{origin} must hold just a token");
    Ok(Some(token.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_only_over_tls_or_to_loopback() {
        let takes_token = |url| Endpoint::new(url, Some("token".into())).is_ok();
        for url in ["https://checks.example", "http://127.0.0.1:8080", "http://[::1]", "http://LOCALHOST/"] {
            assert!(takes_token(url), "{url}");
        }
        for url in ["http://checks.example", "http://192.0.2.1", "http://127.0.0.1.example", "http://localhost.example"]
        {
            assert!(!takes_token(url) && Endpoint::new(url, None).is_ok(), "{url}");
        }
    }

    #[test]
    fn routes_go_below_the_path_and_odd_urls_are_refused_unquoted() {
        for url in ["https://checks.example/capi", "https://checks.example/capi/"] {
            assert_eq!(Endpoint::new(url, None).unwrap().url.join("v1/plan").unwrap().path(), "/capi/v1/plan");
        }
        for url in ["hunter2:8080", "file:///hunter2", "https://me:hunter2@a.example", "https://a.example?hunter2"] {
            assert!(!Endpoint::new(url, None).err().unwrap().to_string().contains("hunter2"));
        }
    }
}
