//! URLs, taken apart as Go does it: nothing is normalised, and no default port is dropped.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::formats::is_request_uri;
use super::{Args, Overload, function, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, String as Text};
use crate::cel::value::{Fault, Key, NO_OVERLOAD, Outcome, Val};

const NOT_A_URL: Fault = Fault::error("a string is not an absolute URL or path");

#[derive(Debug, PartialEq, Eq)]
pub(in crate::cel) struct Url {
    scheme: String,
    user: String,
    host: String,
    path: String,
    /// What follows the scheme when it is no path, as in `mailto:a@b`.
    opaque: String,
    query: Option<String>,
    fragment: String,
}

pub(super) fn declare() -> Vec<Overload> {
    let getter = |name, code| method(name, &[Type::Url], Text, code);
    vec![
        function("url", &[Text], Type::Url, to_url).priced(Price::Rewrite),
        function("isURL", &[Text], Bool, |args| Ok(Val::Bool(is_request_uri(args.text(0)?)))),
        getter("getScheme", |args| args.new_text(&receiver(args)?.scheme)),
        getter("getHost", |args| args.new_text(&receiver(args)?.host)),
        getter("getHostname", |args| args.new_text(receiver(args)?.host_and_port().0)),
        getter("getPort", |args| args.new_text(receiver(args)?.host_and_port().1)),
        getter("getEscapedPath", |args| args.new_text(&receiver(args)?.path)),
        method("getQuery", &[Type::Url], Type::map(Text, Type::list(Text)), query),
    ]
}

fn receiver<'a>(args: &'a Args) -> Outcome<&'a Url> {
    let Val::Url(url) = &args.values[0] else { return Err(NO_OVERLOAD) };
    Ok(url)
}

fn to_url(args: &Args) -> Outcome {
    let url = Some(args.text(0)?).filter(|text| is_request_uri(text)).and_then(Url::parse);
    Ok(Val::Url(Arc::new(url.ok_or(NOT_A_URL)?)))
}

impl Url {
    pub fn len(&self) -> usize {
        let parts = [&self.scheme, &self.user, &self.host, &self.path, &self.opaque, &self.fragment];
        parts.into_iter().chain(&self.query).map(String::len).sum()
    }

    fn parse(text: &str) -> Option<Url> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (text, query) = text.split_once('?').map_or((text, None), |(text, query)| (text, Some(query)));
        let (scheme, rest) = text.split_once(':').filter(|_| !text.starts_with('/')).unwrap_or(("", text));
        let (authority, path, opaque) = match rest.strip_prefix("//") {
            Some(located) if !scheme.is_empty() || !located.starts_with('/') => {
                let (authority, path) = located.split_at(located.find('/').unwrap_or(located.len()));
                (authority, path, "")
            }
            _ if scheme.is_empty() || rest.starts_with('/') => ("", rest, ""),
            _ => ("", "", rest),
        };
        // Without a scheme, the authority has so far been checked only as a part of the path.
        if scheme.is_empty() && !is_request_uri(&format!("any://{authority}")) {
            return None;
        }
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        Some(Url {
            scheme: scheme.to_ascii_lowercase(),
            user: user.to_owned(),
            host: String::from_utf8_lossy(&percent_decode(host)?).into_owned(),
            path: escaped(path)?,
            opaque: opaque.to_owned(),
            query: query.map(str::to_owned),
            fragment: escaped(fragment)?,
        })
    }

    fn host_and_port(&self) -> (&str, &str) {
        let split = self.host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
        let (host, port) = split.unwrap_or((&self.host, ""));
        (host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host), port)
    }
}

/// `None` when an escape is malformed.
fn percent_decode(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.as_bytes().split_at_checked(2)?;
        bytes.extend(data_encoding::HEXLOWER_PERMISSIVE.decode(digits).ok()?);
        bytes.extend(rest);
    }
    Some(bytes)
}

/// A path stays as written unless something in it needs escaping. Then all of it is escaped afresh.
fn escaped(path: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~$&+,/:;=@".contains(&byte);
    let decoded = percent_decode(path)?;
    if path.bytes().all(|byte| is_plain(byte) || b"!'()*[]%".contains(&byte)) {
        return Some(path.to_owned());
    }
    let mut text = String::new();
    for byte in decoded {
        if is_plain(byte) { text.push(byte.into()) } else { write!(text, "%{byte:02X}").ok()? }
    }
    Some(text)
}

/// A pair with a semicolon or a malformed escape is dropped.
fn query(args: &Args) -> Outcome {
    let pairs = receiver(args)?.query.as_deref().unwrap_or_default().split('&');
    let sound = pairs.filter(|pair| !pair.contains(';') && percent_decode(pair).is_some());
    let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, value) in sound.flat_map(|pair| url::form_urlencoded::parse(pair.as_bytes())) {
        args.meter.allocate_items(2)?;
        values.entry(Key::String(name.into())).or_default().push(args.new_text(&value)?);
    }
    Ok(Val::map(values.into_iter().map(|(name, values)| (name, Val::list(values))).collect()))
}
