//! What the schema engine has to say about a value or a schema.

use super::{Node, Type};
use crate::path::FieldPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub kind: ViolationKind,
    /// The offending value, from the root of what was checked. For a fault in the schema itself, the keyword.
    pub path: FieldPath,
    /// The keyword or rule that it breaks, from the root of the schema.
    pub keyword: FieldPath,
    /// A clause that follows the path: "must be at most 100". It never quotes the value, which may be secret.
    pub message: String,
    /// How many bytes at the end of the message a rule has computed. These may quote the value after all.
    pub computed_bytes: usize,
    /// The nearest known field name or enum value.
    pub suggestion: Option<String>,
    /// The type that the schema asks for, when the value has another.
    pub wanted: Option<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViolationKind {
    /// The value breaks a keyword: type, bounds, pattern, format, enum, required and so on.
    Keyword,
    UnknownField,
    /// A CEL rule is false, fails or costs too much.
    Rule,
    /// The schema itself would be refused.
    Definition,
    /// We cannot evaluate this. It is neither a pass nor a refusal.
    NotChecked,
}

impl Violation {
    /// The value at hand breaks a keyword of the node at hand.
    pub(super) fn of_keyword(keyword: &str, message: impl Into<String>) -> Self {
        Self {
            kind: ViolationKind::Keyword,
            path: FieldPath::root(),
            keyword: FieldPath::of(keyword),
            message: message.into(),
            computed_bytes: 0,
            suggestion: None,
            wanted: None,
        }
    }

    /// The value at hand breaks the rule at hand.
    pub(super) fn of_rule(message: String, computed_bytes: usize) -> Self {
        let (kind, path, keyword) = (ViolationKind::Rule, FieldPath::root(), FieldPath::root());
        Self { kind, path, keyword, message, computed_bytes, suggestion: None, wanted: None }
    }

    pub(super) fn not_checked(keyword: &str, message: impl Into<String>) -> Self {
        Self { kind: ViolationKind::NotChecked, ..Self::of_keyword(keyword, message) }
    }

    pub(super) fn at(self, path: FieldPath) -> Self {
        Self { path, ..self }
    }

    /// The same violation, seen from higher up in the value and in the schema.
    pub(super) fn under(self, path: &FieldPath, keyword: &FieldPath) -> Self {
        Self { path: path.join(&self.path), keyword: keyword.join(&self.keyword), ..self }
    }

    pub fn is_refusal(&self) -> bool {
        self.kind != ViolationKind::NotChecked
    }
}

// A walk builds paths on its way back up, so that valid values cost no allocation.

pub(super) fn under_field(parent: &Node, name: &str, found: Vec<Violation>) -> impl Iterator<Item = Violation> {
    found.into_iter().map(move |violation| {
        if parent.properties.contains_key(name) {
            violation.under(&FieldPath::root().field(name), &FieldPath::of("properties").key(name))
        } else {
            violation.under(&FieldPath::root().key(name), &FieldPath::of("additionalProperties"))
        }
    })
}

pub(super) fn under_item(index: usize, found: Vec<Violation>) -> impl Iterator<Item = Violation> {
    found.into_iter().map(move |violation| violation.under(&FieldPath::root().index(index), &FieldPath::of("items")))
}
