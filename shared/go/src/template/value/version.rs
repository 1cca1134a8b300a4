//! Versions as Sprig reads them: a leading `v`, leading zeros and missing parts are all accepted.

use std::cmp::Ordering;

use semver::{BuildMetadata, Prerelease};

use crate::template::error::{Fault, Outcome};
use crate::template::limits::within;

/// The longest version or constraint. It keeps every operation on a version cheap.
const LONGEST: usize = 1024;

#[derive(Clone, derive_more::Display)]
#[display("{parts}")]
pub struct Version {
    pub parts: semver::Version,
    pub original: String,
    /// `semver` returns a pointer, while methods such as `IncMinor` return a struct, which has fewer methods.
    pub is_pointer: bool,
}

impl Version {
    pub fn parse(text: &str) -> Outcome<Self> {
        Self::check_length(text)?;
        let parts = parse_parts(text).ok_or_else(|| Fault::execution("the text is not a semantic version"))?;
        Ok(Self { parts, original: text.to_owned(), is_pointer: true })
    }

    pub fn check_length(text: &str) -> Outcome<()> {
        within(text.len(), LONGEST, || format!("a version or constraint is longer than {LONGEST} bytes"))
    }

    /// A changed copy, which keeps the leading `v`.
    pub fn with_parts(&self, parts: semver::Version) -> Outcome<Self> {
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        let original = format!("{prefix}{parts}");
        Self::check_length(&original)?;
        Ok(Self { parts, original, is_pointer: false })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.parts.cmp_precedence(&other.parts)
    }
}

fn parse_parts(text: &str) -> Option<semver::Version> {
    let (rest, build) = split_suffix(text.strip_prefix('v').unwrap_or(text), '+')?;
    let (core, prerelease) = split_suffix(rest, '-')?;
    let mut numbers = core.splitn(3, '.').map(str::parse);
    let mut next = || numbers.next().unwrap_or(Ok(0)).ok();
    Some(semver::Version {
        major: next()?,
        minor: next()?,
        patch: next()?,
        pre: Prerelease::new(prerelease).ok()?,
        build: BuildMetadata::new(build).ok()?,
    })
}

/// The suffix may be absent, but not empty.
fn split_suffix(text: &str, mark: char) -> Option<(&str, &str)> {
    match text.split_once(mark) {
        Some((_, "")) => None,
        found => found.or(Some((text, ""))),
    }
}
