//! URLs as Go's `net/url` splits and joins them. The `url` crate normalises hosts, ports and paths, and Go does not.

use std::net::Ipv6Addr;

use super::Parameter::{Map, Text};
use super::{Call, Function, fixed};
use crate::template::error::{Fault, Outcome};
use crate::template::unicode::text_of;
use crate::template::value::{Dict, Element, Value};

pub(super) const FUNCTIONS: &[Function] = &[fixed("urlParse", &[Text], parse), fixed("urlJoin", &[Map], join)];

// The marks that each part leaves unescaped, besides `-_.~`.
const IN_HOST: &str = "!$&'()*+,;=:[]<>\"";
const IN_PATH: &str = "$&+,/:;=@";
const IN_USER: &str = "$&+,;=";
const IN_FRAGMENT: &str = "$&+,/:;=?@!()*";

fn is_plain(byte: u8, marks: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || marks.as_bytes().contains(&byte)
}

fn escape(text: &str, marks: &str) -> String {
    let mut out = String::new();
    for byte in text.bytes() {
        if is_plain(byte, marks) { out.push(byte.into()) } else { out.push_str(&format!("%{byte:02X}")) }
    }
    out
}

pub(super) fn escape_query(text: &str) -> String {
    escape(text, " ").replace(' ', "+")
}

fn invalid() -> Fault {
    Fault::execution("the URL is not valid")
}

fn unescape(text: &str) -> Outcome<String> {
    let mut pieces = text.as_bytes().split(|&byte| byte == b'%');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).ok_or_else(invalid)?;
        bytes.extend(data_encoding::HEXUPPER_PERMISSIVE.decode(digits).map_err(|_| invalid())?);
        bytes.extend(rest);
    }
    text_of(bytes)
}

fn cut(text: &str, mark: char) -> (&str, &str) {
    text.split_once(mark).unwrap_or((text, ""))
}

fn has_colon_in_first_segment(path: &str) -> bool {
    cut(path, '/').0.contains(':')
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "+-.".contains(character))
}

fn parse(call: &Call) -> Outcome<Value> {
    let (address, fragment) = cut(call.text(0)?, '#');
    let (scheme, rest) = address.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", address));
    let scheme = scheme.to_ascii_lowercase();
    let (rest, query) = cut(rest, '?');
    if address.contains(|c: char| c.is_ascii_control()) || (scheme.is_empty() && has_colon_in_first_segment(rest)) {
        return Err(invalid());
    }
    let (opaque, authority, path) = match rest.strip_prefix("//") {
        Some(after) if !scheme.is_empty() || !after.starts_with('/') => {
            let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            ("", authority, path)
        }
        _ if !scheme.is_empty() && !rest.starts_with('/') => (rest, "", ""),
        _ => ("", "", rest),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let parts = [
        ("hostname", host_name(host, &scheme)?.to_owned()),
        ("host", host.to_owned()),
        ("userinfo", user_info(user)?),
        ("path", unescape(path)?),
        ("fragment", unescape(fragment)?),
        ("query", query.to_owned()),
        ("opaque", opaque.to_owned()),
        ("scheme", scheme),
    ];
    Ok(Dict::new(Element::Any, parts.into_iter().map(|(key, part)| (key.into(), part.into())).collect()).into())
}

/// Checks `host`, and drops its port and brackets.
fn host_name<'h>(host: &'h str, scheme: &str) -> Outcome<&'h str> {
    if host.contains('%') {
        return Err(Fault::unpredictable("we do not read escapes in a host"));
    }
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let bracketed = name.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    let is_valid = match bracketed {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None if host.ends_with(']') && host.contains(':') => false,
        None if matches!(scheme, "http" | "https") => !name.contains(['[', ':']),
        None => !name.contains('['),
    };
    let is_clean = name.bytes().all(|byte| !byte.is_ascii() || is_plain(byte, IN_HOST));
    if is_valid && is_clean && port.bytes().all(|byte| byte.is_ascii_digit()) {
        Ok(bracketed.unwrap_or(name))
    } else {
        Err(invalid())
    }
}

/// Checks a user and password, and escapes them afresh.
fn user_info(text: &str) -> Outcome<String> {
    if !text.bytes().all(|byte| is_plain(byte, ":!$&'()*+,;=%@")) {
        return Err(invalid());
    }
    let parts = text.splitn(2, ':').map(|part| Ok(escape(&unescape(part)?, IN_USER)));
    Ok(parts.collect::<Outcome<Vec<_>>>()?.join(":"))
}

fn join(call: &Call) -> Outcome<Value> {
    let part = |key: &str| match call.dict(0)?.get(key) {
        None => Ok(String::new()),
        Some(text @ Value::Text(_)) => call.plain(&text),
        Some(_) => Err(Fault::execution(format!("the key `{key}` must hold a string"))),
    };
    let surround = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let (scheme, user, host, path) = (part("scheme")?, part("userinfo")?, part("host")?, part("path")?);
    if user.contains(['/', '?', '#']) {
        return Err(Fault::unpredictable("the user information holds an unescaped `/`, `?` or `#`"));
    }
    let authority = surround("", &user_info(&user)?, "@") + &escape(&host, IN_HOST);
    let path = if path == "*" { path } else { escape(&path, IN_PATH) };
    let middle = match part("opaque")? {
        opaque if !opaque.is_empty() => opaque,
        _ if !host.is_empty() && !path.is_empty() && !path.starts_with('/') => format!("//{authority}/{path}"),
        _ if !scheme.is_empty() || !authority.is_empty() => surround("//", &(authority + &path), ""),
        _ if has_colon_in_first_segment(&path) => format!("./{path}"),
        _ => path,
    };
    let query = surround("?", &part("query")?, "");
    let fragment = surround("#", &escape(&part("fragment")?, IN_FRAGMENT), "");
    Ok([surround("", &scheme, ":"), middle, query, fragment].concat().into())
}
