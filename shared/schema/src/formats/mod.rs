//! The string formats that Kubernetes enforces. Each accepts what the API server does, which is often not the RFC.

pub(crate) mod duration;
mod network;

use capi_check_go::url::is_request_uri;

use crate::syntax::{is_dns_label, is_dns_subdomain};

pub(super) struct Format {
    /// Without dashes, which Kubernetes ignores in a format's name.
    name: &'static str,
    /// Completes "must be …".
    pub description: &'static str,
    pub accepts: fn(&str) -> bool,
}

const fn format(name: &'static str, description: &'static str, accepts: fn(&str) -> bool) -> Format {
    Format { name, description, accepts }
}

static FORMATS: [Format; 26] = [
    format("uri", "an absolute URI or path", is_request_uri),
    format("email", "an email address", network::is_email),
    format("hostname", network::HOSTNAME, network::is_hostname),
    format("ipv4", "an IPv4 address", network::is_ipv4),
    format("ipv6", "an IPv6 address", network::is_ipv6),
    format("cidr", "a network such as 10.0.0.0/8", network::is_cidr),
    format("mac", "a MAC address", network::is_mac),
    format("uuid", "a UUID", |text| uuid_digits(text).is_some()),
    format("uuid3", "a version 3 UUID", |text| uuid_digits(text).is_some_and(|digits| digits[12] == b'3')),
    format("uuid4", "a version 4 UUID", |text| is_standard_uuid(text, b'4')),
    format("uuid5", "a version 5 UUID", |text| is_standard_uuid(text, b'5')),
    format("isbn", "an ISBN", |text| is_isbn10(text) || is_isbn13(text)),
    format("isbn10", "an ISBN of 10 digits", is_isbn10),
    format("isbn13", "an ISBN of 13 digits", is_isbn13),
    format("creditcard", "a credit card number", is_card_number),
    format("ssn", "a US social security number", is_social_security_number),
    format("hexcolor", "a colour such as #00ff00", |text| is_hex(text.strip_prefix('#').unwrap_or(text), &[3, 6])),
    format("rgbcolor", "a colour such as rgb(0,255,0)", is_rgb_colour),
    format("bsonobjectid", "24 hexadecimal digits", |text| is_hex(text, &[24])),
    format("byte", "padded base64", is_base64),
    format("password", "a password", |_| true),
    format("date", "a date such as 2030-01-31", is_date),
    format("datetime", "a time such as 2030-01-31T10:00:00Z", is_date_time),
    format("duration", "a duration such as 1h30m", duration::is_duration),
    format("k8sshortname", "a lower-case DNS label", is_dns_label),
    format("k8slongname", "a lower-case DNS subdomain", is_dns_subdomain),
];

impl Format {
    /// Kubernetes passes over a format that it does not know.
    pub fn named(name: &str) -> Option<&'static Format> {
        let name = name.replace('-', "");
        FORMATS.iter().find(|format| format.name == name)
    }

    pub fn is_password(&self) -> bool {
        self.name == "password"
    }

    /// The formats for Kubernetes names are younger than the rest.
    pub fn is_kubernetes_name(&self) -> bool {
        self.name.starts_with("k8s")
    }

    /// Programs built with Go 1.26 or later read a MAC address that has no separators.
    pub fn depends_on_go_version(&self, text: &str) -> bool {
        self.name == "mac" && is_hex(text, &[12, 16, 40])
    }
}

fn is_hex(text: &str, lengths: &[usize]) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    regex::regex!(r"^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$")
        .is_match(text)
        .then(|| text.replace('-', "").into_bytes())
}

fn is_standard_uuid(text: &str, version: u8) -> bool {
    uuid_digits(text).is_some_and(|digits| digits[12] == version && b"89abAB".contains(&digits[16]))
}

/// The digits of an ISBN, with a final `X` as 10.
fn isbn_digits(text: &str) -> Option<Vec<u32>> {
    let compact = text.replace(|c: char| c == '-' || c.is_ascii_whitespace(), "");
    let is_check_letter = |position, c| (position, c, compact.len()) == (9, 'X', 10);
    compact.char_indices().map(|(at, c)| if is_check_letter(at, c) { Some(10) } else { c.to_digit(10) }).collect()
}

fn has_checksum(digits: &[u32], weights: impl Iterator<Item = u32>, modulus: u32) -> bool {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum::<u32>() % modulus == 0
}

fn is_isbn10(text: &str) -> bool {
    isbn_digits(text).is_some_and(|digits| digits.len() == 10 && has_checksum(&digits, 1.., 11))
}

fn is_isbn13(text: &str) -> bool {
    isbn_digits(text).is_some_and(|digits| digits.len() == 13 && has_checksum(&digits, [1, 3].into_iter().cycle(), 10))
}

fn is_card_number(text: &str) -> bool {
    /// Each issuer's leading digits and the length of its numbers.
    const ISSUERS: [(&[&str], usize); 4] = [
        (&["4"], 13),
        (&["300", "301", "302", "303", "304", "305", "36", "38"], 14),
        (&["34", "37", "1800", "2131"], 15),
        (&["35", "4", "51", "52", "53", "54", "55", "6011", "65"], 16),
    ];
    let number: String = text.chars().filter(char::is_ascii_digit).collect();
    let is_issued = ISSUERS
        .iter()
        .any(|(prefixes, length)| number.len() == *length && prefixes.iter().any(|prefix| number.starts_with(prefix)));
    let weighted = number.bytes().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| (digit - b'0') * weight);
    is_issued && weighted.map(|product| u32::from(product / 10 + product % 10)).sum::<u32>() % 10 == 0
}

fn is_social_security_number(text: &str) -> bool {
    regex::regex!(r"^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$").is_match(text)
}

fn is_rgb_colour(text: &str) -> bool {
    let is_channel = |channel: &str| channel.parse::<u8>().is_ok_and(|level| level.to_string() == channel);
    let Some(channels) = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')) else { return false };
    channels.split(',').count() == 3 && channels.split(',').map(str::trim_ascii).all(is_channel)
}

/// Unlike a decoder, this ignores the spare bits of the last character and refuses empty text.
fn is_base64(text: &str) -> bool {
    text.len().is_multiple_of(4) && regex::regex!(r"^[A-Za-z0-9+/]+={0,2}$").is_match(text)
}

fn is_date(text: &str) -> bool {
    regex::regex!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").is_match(text) && text.parse::<jiff::civil::Date>().is_ok()
}

/// Whatever follows a second `T` is ignored, and any character may start the fraction.
fn is_date_time(text: &str) -> bool {
    let time = regex::regex!(r"^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([zZ]|[+-][0-9]{2}:[0-9]{2})$");
    let mut parts = text.split(['t', 'T']);
    parts.next().is_some_and(is_date) && parts.next().is_some_and(|part| time.is_match(part))
}
