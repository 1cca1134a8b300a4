//! Sprig's `urlParse` and `urlJoin`.

use super::Parameter::{Map, Text};
use super::{Call, Function, fixed};
use crate::template::error::{Fault, Outcome};
use crate::template::unicode::text_of;
use crate::template::value::{Dict, Element, Value};
use crate::url::{self, IN_HOST, IN_PATH, Url, escape, has_colon_in_first_segment};

pub(super) const FUNCTIONS: &[Function] = &[fixed("urlParse", &[Text], parse), fixed("urlJoin", &[Map], join)];

// The marks that each part leaves unescaped, besides `-_.~`.
const IN_USER: &str = "$&+,;=";
const IN_FRAGMENT: &str = "$&+,/:;=?@!()*";

pub(super) fn escape_query(text: &str) -> String {
    escape(text, " ").replace(' ', "+")
}

fn invalid() -> Fault {
    Fault::execution("the URL is not valid")
}

fn unescape(text: &str) -> Outcome<String> {
    text_of(url::unescape(text).ok_or_else(invalid)?)
}

fn parse(call: &Call) -> Outcome<Value> {
    let url = Url::parse(call.text(0)?).ok_or_else(invalid)?;
    if url.host.contains(['%', char::REPLACEMENT_CHARACTER]) {
        return Err(Fault::unpredictable("we do not read escapes in a host"));
    }
    let (hostname, _) = url.hostname_and_port();
    // Go refuses this from 1.26 on.
    if matches!(&*url.scheme, "http" | "https") && hostname.contains(':') && !url.host.starts_with('[') {
        return Err(invalid());
    }
    let parts = [
        ("hostname", hostname.to_owned()),
        ("host", url.host),
        ("userinfo", user_info(&url.user)?),
        ("path", unescape(&url.path)?),
        ("fragment", unescape(&url.fragment)?),
        ("query", url.query.unwrap_or_default()),
        ("opaque", url.opaque),
        ("scheme", url.scheme),
    ];
    Ok(Dict::new(Element::Any, parts.into_iter().map(|(key, part)| (key.into(), part.into())).collect()).into())
}

/// Checks a user and password, and escapes them afresh.
fn user_info(text: &str) -> Outcome<String> {
    if !url::is_user(text) {
        return Err(invalid());
    }
    let parts = text.splitn(2, ':').map(|part| Ok(escape(unescape(part)?, IN_USER)));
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
    let fragment = surround("#", &escape(part("fragment")?, IN_FRAGMENT), "");
    Ok([surround("", &scheme, ":"), middle, query, fragment].concat().into())
}
