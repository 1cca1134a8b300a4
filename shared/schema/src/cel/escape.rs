//! How property names are spelled as CEL identifiers.

const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// Underscores come first, so that those of the other spellings are not escaped again.
const SPELLINGS: [(&str, &str); 4] =
    [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

pub(super) fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name)
}

/// The identifier for a property, unless rules cannot reach it.
pub(super) fn escape(name: &str) -> Option<String> {
    if is_reserved(name) {
        return Some(format!("__{name}__"));
    }
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    let is_spellable = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/".contains(c));
    (starts_well && is_spellable)
        .then(|| SPELLINGS.iter().fold(name.to_owned(), |text, (plain, spelled)| text.replace(plain, spelled)))
}

/// The property that an identifier stands for.
pub(super) fn unescape(identifier: &str) -> String {
    let word = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| is_reserved(word)) {
        return word.to_owned();
    }
    let mut name = String::new();
    let mut rest = identifier;
    while let Some(next) = rest.chars().next() {
        if let Some((plain, spelled)) = SPELLINGS.iter().find(|(_, spelled)| rest.starts_with(spelled)) {
            name.push_str(plain);
            rest = &rest[spelled.len()..];
        } else {
            name.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    name
}
