//! URLs, taken apart as Go does it: nothing is normalised, and no default port is dropped.

use std::collections::BTreeMap;
use std::sync::Arc;

use capi_check_go::url::{Url, has_whole_escapes, is_request_uri};

use super::{Args, Overload, function, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, Bool, String as Text};
use crate::cel::value::{Fault, Key, NO_OVERLOAD, Outcome, Val};

const NOT_A_URL: Fault = Fault::error("a string is not an absolute URL or path");

pub(super) fn declare() -> Vec<Overload> {
    let getter = |name, code| method(name, &[Type::Url], Text, code);
    vec![
        function("url", &[Text], Type::Url, to_url).priced(Price::Rewrite),
        function("isURL", &[Text], Bool, |args| Ok(Val::Bool(is_request_uri(args.text(0)?)))),
        getter("getScheme", |args| args.new_text(&receiver(args)?.scheme)),
        getter("getHost", |args| args.new_text(&receiver(args)?.host)),
        getter("getHostname", |args| args.new_text(receiver(args)?.hostname_and_port().0)),
        getter("getPort", |args| args.new_text(receiver(args)?.hostname_and_port().1)),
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

/// A pair with a semicolon or a malformed escape is dropped.
fn query(args: &Args) -> Outcome {
    let pairs = receiver(args)?.query.as_deref().unwrap_or_default().split('&');
    let sound = pairs.filter(|pair| !pair.contains(';') && has_whole_escapes(pair));
    let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, value) in sound.flat_map(|pair| url::form_urlencoded::parse(pair.as_bytes())) {
        args.meter.allocate_items(2)?;
        values.entry(Key::String(name.into())).or_default().push(args.new_text(&value)?);
    }
    Ok(Val::map(values.into_iter().map(|(name, values)| (name, Val::list(values))).collect()))
}
