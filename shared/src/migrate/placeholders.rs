//! The `${NAME}` of clusterctl and Flux, which stays in a file although it may be no YAML until it has its value.

use regex::{Captures, regex};

/// Characters for private use, which stand for the braces while a text is parsed and edited.
const OPEN: char = '\u{E000}';
const CLOSE: char = '\u{E001}';

/// Makes each placeholder a plain word, inside brackets too. Lines and columns stay.
pub(super) fn hide(text: &str) -> String {
    regex!(r"\$\{([^{}\n]*)\}").replace_all(text, |found: &Captures| format!("${OPEN}{}{CLOSE}", &found[1])).into()
}

pub(super) fn show(hidden: &str) -> String {
    hidden.replace(OPEN, "{").replace(CLOSE, "}")
}

pub(super) fn is_in(hidden: &str) -> bool {
    hidden.contains(OPEN)
}

/// Gives each placeholder its default, or else a value that its name suggests, so that the objects can be planned.
pub(crate) fn with_stand_ins(text: &str, namespace: &str) -> String {
    let fill = |found: &Captures| {
        let name = found[2].to_lowercase().replace('_', "-");
        match (&found[1], found.get(3)) {
            ("$", _) => found[0].to_owned(),
            (_, Some(default)) => default.as_str().into(),
            _ if name.ends_with("namespace") => namespace.into(),
            _ if name.ends_with("version") => "v1.32.0".into(),
            _ if ["count", "replicas", "port"].iter().any(|end| name.ends_with(end)) => "1".into(),
            _ if name.contains("cidr") => "10.0.0.0/16".into(),
            _ => format!("var-{}", name.trim_matches('-')),
        }
    };
    regex!(r"(\$?)\$\{ *([[:word:]]+) *(?:(?::=|:-|=)([^{}\n]*))?\}").replace_all(text, fill).into()
}
