//! URLs as Go's `net/url` reads them. The `url` crate normalises hosts, ports and paths, and Go does not.

use std::net::Ipv6Addr;

use percent_encoding::{percent_decode_str, percent_encode_byte};

// The marks that each part leaves unescaped, besides `-_.~`.
pub(crate) const IN_HOST: &str = "!$&'()*+,;=:[]<>\"";
pub(crate) const IN_PATH: &str = "$&+,/:;=@";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url {
    /// In lower case.
    pub scheme: String,
    /// What follows the scheme when it is no path, as in `mailto:a@b`.
    pub opaque: String,
    /// With the password, as written.
    pub user: String,
    /// With the port, unescaped.
    pub host: String,
    /// Escaped.
    pub path: String,
    /// As written.
    pub query: Option<String>,
    /// Escaped.
    pub fragment: String,
}

impl Url {
    /// Go's `url.Parse`.
    pub fn parse(text: &str) -> Option<Url> {
        let (address, fragment) = cut(text, "#");
        Some(Url { fragment: escaped(fragment)?, ..Url::parse_address(address)? })
    }

    fn parse_address(text: &str) -> Option<Url> {
        let (scheme, rest) = split_scheme(text);
        let (rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query.to_owned())));
        if has_control(text) || (scheme.is_empty() && has_colon_in_first_segment(rest)) {
            return None;
        }
        let url = Url { scheme: scheme.to_ascii_lowercase(), query, ..Url::default() };
        match rest.strip_prefix("//") {
            Some(located) if !scheme.is_empty() || !located.starts_with('/') => {
                let (authority, path) = located.split_at(located.find('/').unwrap_or(located.len()));
                let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
                if !is_user(user) || !is_host(host) {
                    return None;
                }
                let host = String::from_utf8_lossy(&unescape(host)?).into_owned();
                Some(Url { user: user.to_owned(), host, path: escaped(path)?, ..url })
            }
            _ if !scheme.is_empty() && !rest.starts_with('/') => Some(Url { opaque: rest.to_owned(), ..url }),
            _ => Some(Url { path: escaped(rest)?, ..url }),
        }
    }

    /// The host without its brackets, and the port or nothing.
    pub fn hostname_and_port(&self) -> (&str, &str) {
        let (name, port) = split_port(&self.host);
        (inside_brackets(name).unwrap_or(name), port)
    }

    /// The bytes of all the parts.
    pub fn size(&self) -> usize {
        let parts = [&self.scheme, &self.user, &self.host, &self.path, &self.opaque, &self.fragment];
        parts.into_iter().chain(&self.query).map(String::len).sum()
    }
}

/// What Go's `url.ParseRequestURI` accepts: `*`, an absolute path, or anything with a scheme. It knows no fragment.
pub fn is_request_uri(text: &str) -> bool {
    match split_scheme(text) {
        ("", "*") => true,
        ("", path) => path.starts_with('/') && !has_control(path) && has_whole_escapes(cut(path, "?").0),
        _ => Url::parse_address(text).is_some(),
    }
}

/// Go refuses a `%` that two hexadecimal digits do not follow, where `percent_encoding` keeps it.
pub fn has_whole_escapes(text: &str) -> bool {
    let starts_with_digits = |escape: &str| escape.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.split('%').skip(1).all(starts_with_digits)
}

pub(crate) fn unescape(text: &str) -> Option<Vec<u8>> {
    has_whole_escapes(text).then(|| percent_decode_str(text).collect())
}

pub(crate) fn escape(text: impl AsRef<[u8]>, marks: &str) -> String {
    let mut escaped = String::new();
    for &byte in text.as_ref() {
        if is_plain(byte, marks) { escaped.push(byte.into()) } else { escaped.push_str(percent_encode_byte(byte)) }
    }
    escaped
}

/// A path stays as written unless something in it needs escaping. Then all of it is escaped afresh.
fn escaped(path: &str) -> Option<String> {
    let bytes = unescape(path)?;
    let stays = path.bytes().all(|byte| is_plain(byte, IN_PATH) || b"!'()*[]%".contains(&byte));
    Some(if stays { path.to_owned() } else { escape(bytes, IN_PATH) })
}

pub(crate) fn has_colon_in_first_segment(path: &str) -> bool {
    cut(path, "/").0.contains(':')
}

pub(crate) fn is_user(text: &str) -> bool {
    text.bytes().all(|byte| is_plain(byte, ":!$&'()*+,;=%@")) && has_whole_escapes(text)
}

fn is_host(host: &str) -> bool {
    let (name, _) = split_port(host);
    if let Some(address) = inside_brackets(name) {
        let has_bad_zone = address.split_once("%25").is_some_and(|(_, zone)| zone.is_empty() || zone.contains(' '));
        return cut(address, "%25").0.parse::<Ipv6Addr>().is_ok() && !has_bad_zone;
    }
    let has_bad_port = name == host && host.contains(':');
    // Of ASCII, only `%` itself may be escaped.
    let may_be_escaped = |escape: &str| escape.starts_with("25") || escape.starts_with(|digit| digit >= '8');
    !has_bad_port
        && name.bytes().all(|byte| !byte.is_ascii() || byte == b'%' || (is_plain(byte, IN_HOST) && byte != b'['))
        && name.split('%').skip(1).all(may_be_escaped)
}

fn is_plain(byte: u8, marks: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || marks.as_bytes().contains(&byte)
}

fn has_control(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_control())
}

fn cut<'t>(text: &'t str, mark: &str) -> (&'t str, &'t str) {
    text.split_once(mark).unwrap_or((text, ""))
}

fn split_scheme(text: &str) -> (&str, &str) {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|character| character.is_ascii_alphanumeric() || "+-.".contains(character))
    };
    text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text))
}

fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or((host, ""))
}

fn inside_brackets(name: &str) -> Option<&str> {
    name.strip_prefix('[')?.strip_suffix(']')
}
