//! A rule's `fieldPath`: steps written `.name` or `['name']`.

use crate::Node;
use crate::path::{FieldPath, Step};

const DELIMITERS: [char; 3] = ['.', '[', ']'];
const SYNTAX: &str = "must be made of .name and ['name'] steps";

/// The error is a clause that follows the keyword.
pub(super) fn parse(text: &str, root: &Node) -> Result<FieldPath, String> {
    let mut steps = Vec::new();
    let mut node = root;
    let mut rest = text;
    while !rest.is_empty() {
        let (name, after) = next_name(rest).ok_or(SYNTAX)?;
        let child = node.child(&name).ok_or_else(|| format!("names {name:?}, which is not in the schema"))?;
        steps.push(if node.properties.contains_key(&name) { Step::Field(name) } else { Step::Key(name) });
        (node, rest) = (child, after);
    }
    Ok(steps.into_iter().collect())
}

fn next_name(text: &str) -> Option<(String, &str)> {
    if let Some(rest) = text.strip_prefix('.') {
        let (name, after) = rest.split_at(rest.find(DELIMITERS).unwrap_or(rest.len()));
        return (!name.is_empty()).then(|| (name.to_owned(), after));
    }
    let mut characters = text.strip_prefix("['")?.chars();
    let mut name = String::new();
    loop {
        match characters.next()? {
            '\'' => return Some((name, characters.as_str().strip_prefix(']')?)),
            '\\' => name.push(unescape(characters.next()?)?),
            other => name.push(other),
        }
    }
}

fn unescape(letter: char) -> Option<char> {
    if matches!(letter, '\'' | '\\') { Some(letter) } else { capi_check_go::control_character(letter) }
}
