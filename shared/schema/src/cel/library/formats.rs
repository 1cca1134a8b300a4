//! `format.dns1123Label().validate(x)` and the other named formats.

use super::{Args, Function, Overload, Since, function, introduced, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{self, String as Text};
use crate::cel::value::{NO_OVERLOAD, Outcome, Val};
use crate::formats::Format;
use crate::syntax::{is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};

#[derive(Debug)]
pub(in crate::cel) struct NamedFormat {
    pub name: &'static str,
    /// The length of the regular expression by which Kubernetes prices the check.
    pub pattern_size: u64,
    accepts: fn(&str) -> bool,
    construct: Function,
}

macro_rules! named_format {
    ($name:literal, $pattern_size:literal, $accepts:expr) => {
        NamedFormat {
            name: $name,
            pattern_size: $pattern_size,
            accepts: $accepts,
            construct: |_| named($name).ok_or(NO_OVERLOAD),
        }
    };
}

static FORMATS: [NamedFormat; 13] = [
    named_format!("dns1123Label", 30, is_dns_label),
    named_format!("dns1123LabelPrefix", 30, |text| is_dns_label(&completed(text))),
    named_format!("dns1123Subdomain", 60, is_dns_subdomain),
    named_format!("dns1123SubdomainPrefix", 60, |text| is_dns_subdomain(&completed(text))),
    named_format!("dns1035Label", 30, is_dns_1035_label),
    named_format!("dns1035LabelPrefix", 30, |text| is_dns_1035_label(&completed(text))),
    named_format!("qualifiedName", 60, is_qualified_name),
    named_format!("labelValue", 40, is_label_value),
    named_format!("uri", 1103, |text| has_schema_format("uri", text)),
    named_format!("uuid", 70, |text| has_schema_format("uuid", text)),
    named_format!("byte", 84, |text| has_schema_format("byte", text)),
    named_format!("date", 71, |text| has_schema_format("date", text)),
    named_format!("datetime", 71, |text| has_schema_format("datetime", text)),
];

pub(super) fn declare() -> Vec<Overload> {
    let constructors =
        FORMATS.iter().map(|format| function(&format!("format.{}", format.name), &[], Type::Format, format.construct));
    let others = [
        function("format.named", &[Text], Type::optional(Type::Format), |args| Ok(Val::optional(named(args.text(0)?)))),
        method("validate", &[Type::Format, Text], Type::optional(Type::list(Text)), validate)
            .priced(Price::ValidateFormat),
    ];
    introduced(Since::Library(31), constructors.chain(others))
}

fn named(name: &str) -> Option<Val> {
    FORMATS.iter().find(|format| format.name == name).map(Val::Format)
}

fn validate(args: &Args) -> Outcome {
    let Val::Format(format) = args.values[0] else { return Err(NO_OVERLOAD) };
    let complaints = || Val::list([Val::text(format!("must have the format {}", format.name))]);
    Ok(Val::optional((!(format.accepts)(args.text(1)?)).then(complaints)))
}

fn is_dns_1035_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
}

/// A prefix may end in a dash. Kubernetes puts one letter in place of the dash and the byte before it.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-').and_then(|rest| rest.get(..rest.len().checked_sub(1)?)) {
        Some(start) => format!("{start}a"),
        None => prefix.to_owned(),
    }
}

fn has_schema_format(name: &str, text: &str) -> bool {
    Format::named(name).is_some_and(|format| (format.accepts)(text))
}
