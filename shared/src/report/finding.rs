//! Findings, and the places that they point at.

use super::codes::scope::BASE_INVALID;
use super::{Advice, Code, Effect, wire};

wire! {
    /// Something that is wrong or worth knowing.
    #[derive(Eq)]
    pub struct Finding {
        /// A stable name for the kind of problem. `explain CODE` says more.
        pub code: String,
        /// How much it matters.
        pub severity: Severity,
        /// What is wrong.
        pub message: String,
        /// What to do about it.
        pub help: Option<String>,
        /// The object that it is about.
        pub object: Option<ObjectRef>,
        /// The field, as Kubernetes writes it.
        pub path: Option<String>,
        /// Where the field was written.
        pub source: Option<Source>,
        /// Other places that bear on it, such as the schema rule that a value breaks.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub related: Vec<Related>,
        /// True for an error or a warning that the base has too. `--fail-on new-warning` does not count it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub preexisting: bool,
        /// True when Machines may go that the report does not count. No replacement gate passes, even if it is ignored.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub blind_spot: bool,
        /// What happens, or may happen, to a hub or its agents. Each crosses its gate, even if the finding is ignored.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub effects: Vec<Effect>,
    }

    /// How much a finding matters.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum Severity {
        /// The change is refused, breaks reconciliation, or could not be read.
        Error,
        /// The change goes through, but probably not as meant, or a part of it was not checked.
        Warning,
        /// Worth knowing.
        Note,
    }

    /// Names a Kubernetes object.
    #[derive(Eq, PartialOrd, Ord, Hash)]
    pub struct ObjectRef {
        /// Its `apiVersion`.
        pub api_version: String,
        /// Its `kind`.
        pub kind: String,
        /// Empty when it has none.
        #[serde(default)]
        pub namespace: String,
        /// Its name.
        pub name: String,
    }

    /// A place in a file.
    #[derive(Eq, PartialOrd, Ord, Hash)]
    pub struct Source {
        /// The file, as the caller named it.
        pub file: String,
        /// Counted from 1.
        pub line: usize,
        /// Counted from 1, in characters.
        pub column: usize,
        /// The text there. Absent when the line is very long or may hold a secret.
        pub snippet: Option<Snippet>,
    }

    /// A line of a file.
    #[derive(Eq, PartialOrd, Ord, Hash)]
    pub struct Snippet {
        /// The whole line.
        pub text: String,
        /// How many characters are meant, from the source's column on.
        pub length: usize,
    }

    /// A second place that bears on a finding.
    #[derive(Eq)]
    pub struct Related {
        /// What it is.
        pub message: String,
        /// The field, in its own object.
        pub path: String,
        /// Where it was written.
        pub source: Source,
    }
}

impl Finding {
    pub(crate) fn new(code: &Code, message: impl Into<String>) -> Self {
        capi_check_go::budget::step();
        Self {
            code: code.name.into(),
            severity: code.severity,
            message: message.into(),
            help: None,
            object: None,
            path: None,
            source: None,
            related: Vec::new(),
            preexisting: false,
            blind_spot: false,
            effects: code.effects.to_vec(),
        }
    }

    pub(crate) fn is(&self, code: &Code) -> bool {
        self.code == code.name
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// For a document that cannot be read in a past commit, which nobody can mend.
    pub(crate) fn in_past_commit(self) -> Self {
        let message = format!("the base cannot be read, so what it had here is not known: {}", self.message);
        let finding = Self::new(&BASE_INVALID, message).with_help(Advice::SupplyState).into_blind_spot();
        Self { object: self.object, source: self.source, preexisting: true, ..finding }
    }

    pub(crate) fn into_blind_spot(self) -> Self {
        Self { blind_spot: true, ..self }
    }

    /// Adds effects to those that every finding of its code has.
    pub(crate) fn causing(mut self, effects: &[Effect]) -> Self {
        self.effects.extend(effects);
        self.effects.sort();
        self.effects.dedup();
        self
    }

    pub(super) fn order(&self) -> impl Ord {
        (self.severity, &self.source, &self.object, &self.path, &self.code, &self.message)
    }
}
