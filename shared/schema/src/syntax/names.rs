//! The names that Kubernetes allows for objects, labels and annotations.

const MAX_LABEL_BYTES: usize = 63;
const MAX_SUBDOMAIN_BYTES: usize = 253;

/// An RFC 1123 label: up to 63 lower-case letters, digits and inner dashes.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL_BYTES && is_lower_case_word(text)
}

/// Labels joined by dots, up to 253 bytes in all. Kubernetes does not bound the single labels.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN_BYTES && text.split('.').all(is_lower_case_word)
}

/// The key of a label: a name, with an optional subdomain and slash before it.
pub fn is_qualified_name(text: &str) -> bool {
    let name = match text.split_once('/') {
        Some((prefix, _)) if !is_dns_subdomain(prefix) => return false,
        Some((_, name)) => name,
        None => text,
    };
    !name.is_empty() && is_label_value(name)
}

/// Empty, or up to 63 letters and digits with inner dashes, underscores and dots.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= MAX_LABEL_BYTES && is_word(text, b"-_."))
}

fn is_lower_case_word(text: &str) -> bool {
    is_word(text, b"-") && !text.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn is_word(text: &str, inner_punctuation: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(u8::is_ascii_alphanumeric)
        && bytes.last().is_some_and(u8::is_ascii_alphanumeric)
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || inner_punctuation.contains(byte))
}
