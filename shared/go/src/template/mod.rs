//! Go templates with the hermetic Sprig functions. Knows nothing of Kubernetes.
//!
//! The output is what Go would write, or an error: what we cannot reproduce is [`ErrorKind::Unpredictable`].
//!
//! The crates for Go templates give wrong output with no error. The best, gtmpl-ng, holds whole floats as integers, so
//! it misses that Go prints a JSON number as `1e+07` and fails `eq .n 3`. No added function can mend that.

mod error;
mod exec;
mod format;
mod functions;
mod limits;
mod number;
pub mod outline;
mod sketch;
mod syntax;
#[cfg(test)]
mod tests;
mod unicode;
mod value;

use std::collections::BTreeSet;

pub use error::{ErrorKind, TemplateError};
#[cfg(any(test, feature = "testing"))]
pub use functions::names_and_arities;
pub use sketch::Sketch;

/// Which functions exist, and what a missing key means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Go's builtins and hermetic Sprig. A missing key prints `<no value>`.
    Patch,
    /// Go's builtins only. A missing key is an error.
    Naming,
}

/// The Go libraries behind the functions, oldest first. Their few differences are in `docs/templates.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Libraries {
    /// Sprig 3.2.
    Sprig32,
    /// Sprig 3.3 with semver 3.3 and cast 1.7.
    Sprig33,
    /// Sprig 3.3 with semver 3.4 and cast 1.10.
    Sprig33Semver34,
}

/// A parsed template, which any number of threads may render.
#[derive(Debug)]
pub struct Template {
    dialect: Dialect,
    libraries: Libraries,
    definitions: syntax::Definitions,
    patterns: functions::PatternCache,
}

/// What one execution wrote and read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rendered {
    /// The output.
    pub text: String,
    /// The top-level keys that were looked at, present or not. Under `builtin`, the dotted path of the field chain.
    pub reads: BTreeSet<String>,
    /// What the output owes to opaque text.
    pub reliance: Reliance,
}

/// How an output depends on text that only stands for the real one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reliance {
    /// The real text gives the same output.
    None,
    /// It is in the output whole, perhaps quoted or encoded, so that another text gives another output.
    Copies,
    /// A function has looked into it, and the real output may be anything.
    Computes,
}

impl Template {
    /// Parses `text`. As in Go, an unknown function or variable fails here.
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, TemplateError> {
        Self::parse_with(text, dialect, Libraries::Sprig33Semver34)
    }

    /// Like [`Self::parse`], for a program that may be built with older libraries.
    pub fn parse_with(text: &str, dialect: Dialect, libraries: Libraries) -> Result<Self, TemplateError> {
        let definitions = syntax::parse(text, dialect, libraries)?;
        Ok(Self { dialect, libraries, definitions, patterns: functions::PatternCache::default() })
    }

    /// Executes the template with `data` as its dot. Every JSON number is a `float64`.
    pub fn render(&self, data: &serde_json::Map<String, serde_json::Value>) -> Result<Rendered, TemplateError> {
        exec::render(self, data, None, None)
    }

    /// Like [`Self::render`], and follows the texts for which `is_opaque` holds.
    pub fn render_watching(
        &self,
        data: &serde_json::Map<String, serde_json::Value>,
        is_opaque: fn(&str) -> bool,
    ) -> Result<Rendered, TemplateError> {
        exec::render(self, data, Some(is_opaque), None)
    }

    /// Like [`Self::render`], and says which way it went, up to a failure too.
    pub fn follow(
        &self,
        data: &serde_json::Map<String, serde_json::Value>,
    ) -> (Result<Rendered, TemplateError>, outline::Route) {
        let mut route = outline::Route::default();
        (exec::render(self, data, None, Some(&mut route)), route)
    }

    /// What it may read and decide, on any data.
    pub fn outline(&self) -> outline::Outline {
        outline::outline_of(self)
    }

    /// What it may print, on any data.
    pub fn sketch(&self) -> Sketch {
        sketch::sketch_of(self)
    }

    /// Whether a template of this text may read a key that it does not spell: it has a `.` or `$` with no field.
    pub fn may_read_any(text: &str) -> bool {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_bare =
            |at: usize| !text[at + 1..].starts_with(|c| is_in_word(c) || c == '.') && !text[..at].ends_with(is_in_word);
        text.match_indices(['.', '$']).any(|(at, _)| is_bare(at))
    }
}
