//! Formats for addresses, as Go's standard library reads them.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::LazyLock;

use capi_check_go::parse_cidr;
use regex::{Regex, regex};

use super::is_hex;

pub(super) const HOSTNAME: &str =
    "a host name (Kubernetes wants only letters after the last dot, and without dots a dash only in second place)";

pub(super) fn is_hostname(text: &str) -> bool {
    let is_plain = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric()) || regex!(r"^[0-9\p{S}\p{L}]*$").is_match(word)
    };
    let is_label = |label: &str| {
        !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.split('-').all(is_plain)
    };
    if text.len() > 255 || text.split('.').any(|label| label.len() > 63) {
        return false;
    }
    match (text.rsplit_once('.'), text.split_once('-')) {
        (Some((labels, last)), _) => labels.split('.').all(is_label) && regex!(r"^\p{L}{2,}$").is_match(last),
        (None, Some((first, rest))) => first.chars().count() == 1 && is_plain(first) && is_plain(rest),
        (None, None) => is_label(text),
    }
}

/// Kubernetes keeps the address parser of old Go releases, which read `010` as 10.
fn without_leading_zeros(text: &str) -> Cow<'_, str> {
    regex!(r"(^|[.:])0+([[:xdigit:]])").replace_all(text, "$1$2")
}

pub(super) fn is_ipv4(text: &str) -> bool {
    text.contains('.') && without_leading_zeros(text).parse::<IpAddr>().is_ok()
}

pub(super) fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub(super) fn is_cidr(text: &str) -> bool {
    parse_cidr(&without_leading_zeros(text)).is_some()
}

pub(super) fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, digits)| {
        let total_digits = text.split(separator).count() * digits;
        [12, 16, 40].contains(&total_digits) && text.split(separator).all(|group| is_hex(group, &[digits]))
    })
}

/// One RFC 5322 mailbox, with or without a display name, or a group of one.
pub(super) fn is_email(text: &str) -> bool {
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| Regex::new(&email_pattern()).expect("it is valid"));
    EMAIL.captures(text).is_some_and(|found| {
        let mut address_literals = found.iter().skip(1).flatten();
        address_literals.all(|literal| literal.as_str().parse::<IpAddr>().is_ok())
    })
}

/// Its only capturing groups are the domains written as `[address]`.
fn email_pattern() -> String {
    let space = r"[ \t]*";
    let atom = r#"[^\x00-\x20\x7f()<>\[\]:;@\\,".]+"#;
    let dotted = format!(r"{atom}(?:\.{atom})*");
    let quoted = r#"(?:[^\x00-\x08\x0a-\x1f\x7f"\\]|\\[^\x00-\x08\x0a-\x1f\x7f])"#;
    let remark = r"(?:[^()\\]|\\.)";
    let comments = format!(r"(?:\((?:{remark}|\({remark}*\))*\){space})*");
    let address = format!(r#"{space}(?:{dotted}|"{quoted}+")@{space}(?:{dotted}|\[([^\]]*)\])"#);
    let name = format!(r#"(?:(?:{atom}|\.|"{quoted}*"){space})+{comments}"#);
    let mailbox = format!("{space}(?:{address}|(?:{name})?<{address}>){space}{comments}");
    format!("^(?:{mailbox}|{space}{name}:{mailbox};{space}{comments})$")
}
