//! Which proxy leads to a server, by the rules of Go's `net/http`, which kubectl follows.

use std::env;
use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use crate::BadKubeconfig;

/// The kubeconfig's `proxy-url` always holds. Only the environment's proxy has exceptions.
pub(crate) fn choose(server: &Uri, proxy_url: Option<&str>) -> Result<Option<Uri>, BadKubeconfig> {
    if let Some(url) = proxy_url {
        return parse("the kubeconfig's proxy-url", url).map(Some);
    }
    let name = if server.scheme_str() == Some("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    match variable(name) {
        Some(url) if !is_direct(server, &variable("NO_PROXY").unwrap_or_default()) => parse(name, &url).map(Some),
        _ => Ok(None),
    }
}

/// The user and the password in a proxy's URL.
pub(crate) fn login(url: &Uri) -> Option<(String, String)> {
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(user), decoded(password)))
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().flat_map(env::var).find(|value| !value.is_empty())
}

/// The message leaves the URL out, since it may hold a password.
fn parse(origin: &str, url: &str) -> Result<Uri, BadKubeconfig> {
    match with_scheme(url) {
        Some(url) if matches!(url.scheme_str(), Some("http" | "https" | "socks5" | "socks5h")) => Ok(url),
        _ => Err(BadKubeconfig(format!("{origin} is not the URL of a proxy of type http, https or socks5"))),
    }
}

/// A bare `host:port` stands for plain HTTP.
pub(crate) fn with_scheme(address: &str) -> Option<Uri> {
    let url = if address.contains("://") { address.parse() } else { format!("http://{address}").parse() };
    url.ok().filter(|url: &Uri| url.host().is_some_and(|host| !host.is_empty()))
}

fn is_direct(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().to_lowercase();
    let port = server.port_u16().unwrap_or(if server.scheme_str() == Some("https") { 443 } else { 80 });
    is_loopback(server) || no_proxy.to_lowercase().split(',').any(|entry| exempts(entry.trim(), &host, port))
}

pub(crate) fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    host.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|address| address.is_loopback())
}

/// An entry that cannot be understood exempts nothing.
fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return address(host).is_some_and(|address| network.contains(&address));
    }
    let pattern = match entry.rsplit_once(':') {
        // The colons of a bare IPv6 address set off no port.
        Some(_) if address(entry).is_some() => entry,
        Some((pattern, wanted)) if wanted.is_empty() || wanted == port.to_string() => pattern,
        Some(_) => return false,
        None => entry,
    };
    if pattern.is_empty() || address(host).is_some() {
        return address(pattern).is_some_and(|wanted| address(host) == Some(wanted));
    }
    match pattern.strip_prefix("*.").or_else(|| pattern.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => host == pattern || host.ends_with(&format!(".{pattern}")),
    }
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        let cases = [
            ("https://localhost:6443", "", true),
            ("https://127.8.0.1", "", true),
            ("https://[::1]:6443", "", true),
            ("https://api.corp.invalid", ",, <local>,a b", false),
            ("https://api.corp.invalid", "other.invalid,*", true),
            ("https://api.corp.invalid", "x,, CORP.invalid ,", true),
            ("https://api.corp.invalid", "orp.invalid", false),
            ("https://api.corp.invalid", "*.corp.invalid", true),
            ("https://corp.invalid", ".corp.invalid", false),
            ("https://corp.invalid", "corp.invalid:443", true),
            ("https://corp.invalid:6443", "corp.invalid:443", false),
            ("https://192.0.2.7", "192.0.2.0/24", true),
            ("https://192.0.2.7", "192.0.2.8,2.7,198.51.100.0/24", false),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", true),
            ("https://[2001:db8::1]", "2001:db8:0::1", true),
            ("https://[2001:db8::1]", "[2001:db8::1]:6443", false),
        ];
        for (server, no_proxy, expected) in cases {
            assert_eq!(is_direct(&Uri::from_static(server), no_proxy), expected, "{server} with {no_proxy:?}");
        }
    }
}
