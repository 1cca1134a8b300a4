//! What the schema engine has to say about a value or a schema.

use crate::path::FieldPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    pub kind: ViolationKind,
    /// The offending value, from the root of what was checked. For a fault in the schema itself, the keyword.
    pub path: FieldPath,
    /// The keyword or rule that it breaks, from the root of the schema.
    pub keyword: FieldPath,
    /// A clause that follows the path: "must be at most 100". It never quotes the value, which may be secret.
    pub message: String,
    /// The nearest known field name or enum value.
    pub suggestion: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ViolationKind {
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
