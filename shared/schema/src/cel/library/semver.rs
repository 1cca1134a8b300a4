//! Semantic versions.

use std::sync::Arc;

use semver::Version;

use super::{Args, Overload, Since, comparisons, function, introduced, method};
use crate::cel::cost::Price;
use crate::cel::types::Type::{Bool, Int, Semver, String as Text};
use crate::cel::value::{Fault, NO_OVERLOAD, Outcome, Val};

pub(super) fn declare() -> Vec<Overload> {
    let mut all = vec![
        method("major", &[Semver], Int, |args| part(args, |version| version.major)),
        method("minor", &[Semver], Int, |args| part(args, |version| version.minor)),
        method("patch", &[Semver], Int, |args| part(args, |version| version.patch)),
    ];
    for parameters in [&[Text][..], &[Text, Bool]] {
        all.push(function("semver", parameters, Semver, parse).priced(Price::Scan));
        all.push(function("isSemver", parameters, Bool, |args| Ok(Val::Bool(parse(args).is_ok()))).priced(Price::Scan));
    }
    all.extend(comparisons(&Semver));
    introduced(Since::Library(33), all)
}

fn part(args: &Args, read: fn(&Version) -> u64) -> Outcome {
    let Val::Semver(version) = &args.values[0] else { return Err(NO_OVERLOAD) };
    Ok(Val::Int(read(version).cast_signed()))
}

fn parse(args: &Args) -> Outcome {
    let text = args.text(0)?;
    let is_lenient = matches!(args.values.get(1), Some(Val::Bool(true)));
    let version = if is_lenient { normalised(text).and_then(|text| text.parse().ok()) } else { text.parse().ok() };
    Ok(Val::Semver(Arc::new(version.ok_or(Fault::error("a string is not a semantic version"))?)))
}

/// Drops a `v` and leading zeros, and fills in a missing minor or patch.
fn normalised(text: &str) -> Option<String> {
    let mut parts: Vec<_> = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(without_leading_zeros).collect();
    if parts.len() < 3 && text.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}

fn without_leading_zeros(part: &str) -> String {
    let trimmed = part.trim_start_matches('0');
    let needs_zero = !part.is_empty() && !trimmed.starts_with(|first: char| first.is_ascii_digit());
    format!("{}{trimmed}", if needs_zero { "0" } else { "" })
}
