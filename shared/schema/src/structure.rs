//! Whether the schema of a variable is structural: every value has one declared type, and branches only narrow it.

use super::{Node, Type, Violation, ViolationKind};
use crate::path::FieldPath;
use crate::syntax::closest;

const TYPES: [&str; 6] = ["object", "array", "string", "number", "integer", "boolean"];

impl Node {
    /// The schemas of the values inside this one, each with the path to it.
    pub(super) fn members(&self) -> impl Iterator<Item = (FieldPath, &Node)> {
        let properties = self.properties.iter().map(|(name, child)| (FieldPath::of("properties").key(name), child));
        properties
            .chain(self.values().map(|child| (FieldPath::of("additionalProperties"), child)))
            .chain(self.items.as_deref().map(|child| (FieldPath::of("items"), child)))
    }

    /// The schemas that say more about this same value, each with the path to it.
    pub(super) fn branches(&self) -> impl Iterator<Item = (FieldPath, &Node)> {
        [("allOf", &self.all_of), ("anyOf", &self.any_of), ("oneOf", &self.one_of)]
            .into_iter()
            .flat_map(|(keyword, list)| {
                list.iter().enumerate().map(move |(at, branch)| (FieldPath::of(keyword).index(at), branch))
            })
            .chain(self.not.as_deref().map(|branch| (FieldPath::of("not"), branch)))
    }
}

pub(super) fn faults(root: &Node, allows_untyped: bool) -> Vec<Violation> {
    let mut checker = Checker { allows_untyped, found: Vec::new() };
    checker.declaration(root, &FieldPath::root());
    checker.found
}

struct Checker {
    allows_untyped: bool,
    found: Vec<Violation>,
}

impl Checker {
    fn refuse(&mut self, path: FieldPath, message: impl Into<String>, suggestion: Option<&str>) {
        let (keyword, message, suggestion) = (path.clone(), message.into(), suggestion.map(String::from));
        self.found.push(Violation {
            kind: ViolationKind::Definition,
            path,
            keyword,
            message,
            computed_bytes: 0,
            suggestion,
            wanted: None,
        });
    }

    fn declaration(&mut self, node: &Node, at: &FieldPath) {
        match &node.kind {
            None if self.allows_untyped && (node.int_or_string || node.preserve_unknown_fields) => {}
            None => self.refuse(at.field("type"), "must be set", None),
            Some(Type::Unknown(name)) => {
                self.refuse(at.field("type"), format!("must be one of {}", TYPES.join(", ")), closest(name, TYPES));
            }
            Some(Type::Array) if node.items.is_none() => {
                self.refuse(at.field("items"), "must be set for an array", None)
            }
            Some(_) => {}
        }
        if node.int_or_string && node.preserve_unknown_fields {
            let message = "cannot be combined with x-kubernetes-int-or-string";
            self.refuse(at.field("x-kubernetes-preserve-unknown-fields"), message, None);
        }
        if node.additional_properties.is_some() && !node.properties.is_empty() {
            self.refuse(at.field("additionalProperties"), "cannot be combined with properties", None);
        }
        self.pattern(node, at);
        for (path, member) in node.members() {
            self.declaration(member, &at.join(&path));
        }
        // The integer-or-string pair may name types, directly or inside the first `allOf`.
        for (path, branch) in node.branches().filter(|(path, _)| !is_type_pair(node, path)) {
            self.constraint(branch, &at.join(&path), path == FieldPath::of("allOf").index(0));
        }
    }

    fn constraint(&mut self, node: &Node, at: &FieldPath, allows_type_pair: bool) {
        let declaring = [
            ("type", node.kind.is_some()),
            ("default", node.default.is_some()),
            ("additionalProperties", node.additional_properties.is_some()),
            ("properties.metadata", node.properties.contains_key("metadata")),
            ("x-kubernetes-preserve-unknown-fields", node.preserve_unknown_fields),
            ("x-kubernetes-int-or-string", node.int_or_string),
            ("x-kubernetes-validations", !node.rules.is_empty()),
        ];
        for (keyword, _) in declaring.into_iter().filter(|(_, is_set)| *is_set) {
            self.refuse(at.fields(keyword), "is not allowed inside allOf, anyOf, oneOf or not", None);
        }
        self.pattern(node, at);
        let branches = node.branches().filter(|(path, _)| !(allows_type_pair && is_type_pair(node, path)));
        for (path, inner) in node.members().chain(branches) {
            self.constraint(inner, &at.join(&path), false);
        }
    }

    fn pattern(&mut self, node: &Node, at: &FieldPath) {
        if let Some(Err(error)) = node.regex() {
            self.refuse(at.field("pattern"), format!("is not a usable regular expression: {error}"), None);
        }
    }
}

/// Whether the branch at `path` is half of exactly `anyOf: [{type: integer}, {type: string}]`.
fn is_type_pair(node: &Node, path: &FieldPath) -> bool {
    let pair = [Type::Integer, Type::String].map(|kind| Node { kind: Some(kind), ..Node::default() });
    path.starts_with(&FieldPath::of("anyOf")) && node.any_of == pair
}
