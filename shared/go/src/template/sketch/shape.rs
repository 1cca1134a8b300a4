//! What is known of a value in a sketch, and what the functions that put texts together make of it.

/// The names of the fields that lead to a part of the data.
pub(super) type Path<'a> = Vec<&'a str>;

const MOST_NAMES: usize = 16;
const MOST_PATHS: usize = 16;
const MOST_REPLACEMENTS: usize = 8;

#[derive(Clone)]
pub(super) enum Shape<'a> {
    /// Any of these parts of the data, or what is computed from them. With none, nothing is known of it.
    Data(Vec<Path<'a>>),
    Text(&'a str),
    Joined(Vec<Self>),
    List(Vec<Self>),
    Dict(Vec<(&'a str, Self)>),
}

impl Default for Shape<'_> {
    fn default() -> Self {
        Self::Data(Vec::new())
    }
}

impl<'a> Shape<'a> {
    /// `asides` gets the texts that the result does not show.
    pub fn of_call(function: &str, given: Vec<Self>, asides: &mut Vec<Self>) -> Self {
        match (function, &given[..]) {
            ("printf", [Self::Text(format), arguments @ ..]) => Self::formatted(format, arguments),
            ("print", _) => Self::Joined(given),
            ("cat" | "println", _) => Self::joined(given, &Self::Text(" ")),
            ("list" | "tuple", _) => Self::List(given),
            ("append" | "push", [Self::List(items), item]) => Self::List(items.iter().chain([item]).cloned().collect()),
            ("join", [between, Self::List(items)]) => Self::joined(items.clone(), between),
            ("replace", [Self::Text(old), new, within @ (Self::Text(_) | Self::Joined(_))]) => {
                within.replaced(old, new)
            }
            ("dict", _) => {
                let entry = |[key, value]: &[Self; 2]| (key.text().unwrap_or_default(), value.clone());
                Self::Dict(given.as_chunks().0.iter().map(entry).collect())
            }
            ("index" | "get", [holder, keys @ ..]) => holder.clone().below(keys, asides),
            ("dig", [keys @ .., fallback, holder]) => {
                Self::either(vec![fallback.clone(), holder.clone().below(keys, asides)], asides)
            }
            ("b64enc" | "b32enc", [plain]) => {
                asides.extend(Some(plain.clone()).filter(Self::is_built_on_data));
                plain.blurred()
            }
            _ => Self::either(given, asides),
        }
    }

    /// One of several values, or what some function makes of them. The last one that says most stands for it.
    pub fn either(mut shapes: Vec<Self>, asides: &mut Vec<Self>) -> Self {
        let mut built: Vec<_> = shapes.extract_if(.., |it| it.is_built_on_data()).collect();
        let paths: Vec<_> = shapes.iter().flat_map(Self::paths).cloned().collect();
        let last = built.pop();
        asides.append(&mut built);
        match last {
            Some(last) if paths.is_empty() => last,
            Some(last) => Self::Joined(vec![last, Self::Data(paths)]),
            None if paths.is_empty() => shapes.pop().unwrap_or_default(),
            None => Self::Data(paths),
        }
    }

    pub fn joined(items: Vec<Self>, between: &Self) -> Self {
        Self::Joined(items.into_iter().flat_map(|item| [between.clone(), item]).skip(1).collect())
    }

    pub fn field(self, name: &'a str) -> Self {
        match self {
            Self::Data(mut paths) => {
                paths.iter_mut().filter(|path| path.len() < MOST_NAMES).for_each(|path| path.push(name));
                Self::Data(paths)
            }
            Self::Dict(entries) => entries.into_iter().rfind(|(key, _)| *key == name).unwrap_or_default().1,
            other => other.blurred(),
        }
    }

    /// Any item or entry.
    pub fn item(self, asides: &mut Vec<Self>) -> Self {
        match self {
            Self::List(items) => Self::either(items, asides),
            Self::Dict(entries) => Self::either(entries.into_iter().map(|(_, value)| value).collect(), asides),
            other => other,
        }
    }

    /// Without its text and its structure.
    pub fn blurred(&self) -> Self {
        let mut paths = self.paths();
        paths.sort();
        paths.dedup();
        Self::Data(paths.into_iter().take(MOST_PATHS).cloned().collect())
    }

    pub fn parts(&self) -> usize {
        1 + match self {
            Self::Data(paths) => paths.len(),
            Self::Text(_) => 0,
            Self::Joined(parts) | Self::List(parts) => parts.iter().map(Self::parts).sum(),
            Self::Dict(entries) => entries.iter().map(|(_, value)| value.parts()).sum(),
        }
    }

    fn paths(&self) -> Vec<&Path<'a>> {
        match self {
            Self::Data(paths) => paths.iter().collect(),
            Self::Text(_) => Vec::new(),
            Self::Joined(parts) | Self::List(parts) => parts.iter().flat_map(Self::paths).collect(),
            Self::Dict(entries) => entries.iter().flat_map(|(_, value)| value.paths()).collect(),
        }
    }

    fn text(&self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn is_built_on_data(&self) -> bool {
        !matches!(self, Self::Data(_)) && !self.paths().is_empty()
    }

    fn below(self, keys: &[Self], asides: &mut Vec<Self>) -> Self {
        keys.iter().fold(self, |holder, key| match key.text() {
            Some(name) => holder.field(name),
            None => holder.item(asides),
        })
    }

    fn formatted(format: &'a str, arguments: &[Self]) -> Self {
        let (mut parts, mut rest, mut next) = (Vec::new(), format, 0);
        while let Some((text, verb)) = rest.split_once('%')
            && let Some(end) = verb.find(|c: char| c.is_ascii_alphabetic() || c == '%')
            && parts.len() < super::MOST_PARTS
        {
            parts.push(Self::Text(text));
            rest = &verb[end + 1..];
            if verb[end..].starts_with('%') {
                parts.push(Self::Text("%"));
                continue;
            }
            let chosen = verb[..end].split(['[', ']']).nth(1).and_then(|it| it.parse::<u16>().ok()?.checked_sub(1));
            let at = chosen.map_or(next, usize::from);
            parts.extend(arguments.get(at).cloned());
            next = at + 1;
        }
        parts.push(Self::Text(rest));
        Self::Joined(parts)
    }

    fn replaced(&self, old: &str, new: &Self) -> Self {
        match self {
            Self::Text(text) => Self::joined(text.splitn(MOST_REPLACEMENTS + 1, old).map(Self::Text).collect(), new),
            Self::Joined(parts) => Self::Joined(parts.iter().map(|part| part.replaced(old, new)).collect()),
            other => other.clone(),
        }
    }
}
