//! Texts and numbers that a schema may allow. Whether it does is the schema engine's to say.

use std::iter::once;

use capi_check_go::re2;
use capi_check_schema::{Node, Type};
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Number, Value};

use crate::load::model::KubernetesVersion;

const MOST_CHARACTERS: usize = 4096;
/// Two words, and then one text for each of Kubernetes' formats.
const TEXTS: [&str; 24] = [
    "example",
    "sample",
    "v1.33.0",
    "https://example.com",
    "user@example.com",
    "example.com",
    "192.0.2.1",
    "2001:db8::1",
    "192.0.2.0/24",
    "02:00:5e:00:53:01",
    "aaaaaaaa-aaaa-4aaa-aaaa-aaaaaaaaaaaa",
    "aaaaaaaa-aaaa-3aaa-aaaa-aaaaaaaaaaaa",
    "aaaaaaaa-aaaa-5aaa-aaaa-aaaaaaaaaaaa",
    "0-00-000000-0",
    "978-0-00-000000-2",
    "4111 1111 1111 1111",
    "000-00-0000",
    "#00ff00",
    "rgb(0,255,0)",
    "aaaaaaaaaaaaaaaaaaaaaaaa",
    "2030-01-31",
    "2030-01-31T10:00:00Z",
    "1h",
    "1Gi",
];

/// The node, and the schemas that its `allOf`, `anyOf` and `oneOf` add.
fn with_branches(node: &Node) -> impl Iterator<Item = &Node> + Clone {
    once(node).chain(&node.all_of).chain(&node.any_of).chain(&node.one_of)
}

/// The plainest first.
pub(super) fn guesses(node: &Node) -> Box<dyn Iterator<Item = Value> + '_> {
    let members = with_branches(node).flat_map(|it| it.allowed.iter().cloned());
    match node.kind {
        _ if !node.allowed.is_empty() => Box::new(members),
        _ if node.int_or_string => Box::new(members.chain(numbers(node)).chain(texts(node))),
        Some(Type::Boolean) => Box::new([false, true].into_iter().map(Value::from)),
        Some(Type::Integer | Type::Number) => Box::new(members.chain(numbers(node))),
        _ => Box::new(members.chain(texts(node))),
    }
}

fn numbers(node: &Node) -> impl Iterator<Item = Value> {
    let bounds = with_branches(node).flat_map(|it| it.minimum.iter().chain(&it.maximum));
    let middle = node.minimum.as_ref().and_then(Number::as_f64).zip(node.maximum.as_ref().and_then(Number::as_f64));
    let whole = [1, 2, 3].into_iter().chain(bounds.flat_map(around)).chain([0]);
    whole.map(Value::from).chain(middle.map(|(least, most)| least.midpoint(most).into()))
}

/// The whole numbers at it and on either side.
pub(in crate::topology::samples) fn around(number: &Number) -> [i64; 3] {
    let whole = number.as_i64().unwrap_or_else(|| number.as_f64().unwrap_or_default() as i64);
    [whole, whole.saturating_add(1), whole.saturating_sub(1)]
}

fn texts(node: &Node) -> impl Iterator<Item = Value> {
    let least = with_branches(node).filter_map(|it| it.min_length).max().unwrap_or(1).clamp(1, MOST_CHARACTERS as i64);
    let padded = ["a", "b"].map(|letter| letter.repeat(least as usize));
    let patterns = with_branches(node).filter_map(|it| it.pattern.as_deref());
    let matching = patterns.flat_map(move |pattern| matches_of(pattern, least as usize));
    TEXTS.into_iter().map(String::from).chain(padded).chain(matching).map(Value::from)
}

/// Texts that the pattern may match, of which some are about `length` long.
pub(in crate::topology::samples) fn matches_of(pattern: &str, length: usize) -> Vec<String> {
    let tree = re2::compile(pattern).ok().and_then(|regex| regex_syntax::parse(regex.as_str()).ok());
    let Some(tree) = tree else { return Vec::new() };
    let spell = |(turns, alternative)| {
        let mut speller = Speller { text: String::new(), turns, alternative, room: 4 * MOST_CHARACTERS };
        speller.spell(&tree).map(|()| speller.text)
    };
    let turns = [1, 2, 0, 3, length.div_ceil(2), length.saturating_sub(1), length];
    (0..3).flat_map(|alternative| turns.map(|turns| (turns, alternative))).filter_map(spell).collect()
}

struct Speller {
    text: String,
    /// How often to repeat what may be repeated.
    turns: usize,
    /// Which side of a `|` to take.
    alternative: usize,
    room: usize,
}

impl Speller {
    fn spell(&mut self, part: &Hir) -> Option<()> {
        self.room = self.room.checked_sub(1).filter(|_| self.text.len() <= MOST_CHARACTERS)?;
        match part.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => self.text.push_str(str::from_utf8(&literal.0).ok()?),
            HirKind::Class(Class::Unicode(class)) => {
                let has = |letter: &char| class.iter().any(|range| (range.start()..=range.end()).contains(letter));
                let plain = ('a'..='z').chain('1'..='9').chain('A'..='Z').chain('!'..='~').find(has);
                self.text.push(plain.or_else(|| Some(class.iter().next()?.start()))?);
            }
            HirKind::Class(Class::Bytes(class)) => self.text.push(class.iter().next()?.start().into()),
            HirKind::Repetition(repeat) => {
                let most = repeat.max.map_or(usize::MAX, |most| most as usize);
                (0..self.turns.clamp(repeat.min as usize, most)).try_for_each(|_| self.spell(&repeat.sub))?;
            }
            HirKind::Capture(group) => self.spell(&group.sub)?,
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.spell(part))?,
            HirKind::Alternation(parts) => self.spell(&parts[self.alternative % parts.len()])?,
        }
        Some(())
    }
}

/// The versions that a constant such as `>=1.29` or the minor `29` names, and those on either side.
pub(in crate::topology::samples) fn versions_around(constant: &Value) -> Vec<String> {
    let text = constant.as_str().map_or_else(|| format!("1.{constant}"), String::from);
    let named = regex::regex!(r"[0-9]+\.[0-9]+(\.[0-9]+)?").find_iter(&text);
    let beside = |version: KubernetesVersion| {
        let (major, minor, patch) = version.numbers();
        let minors = [(minor, patch), (minor.saturating_add(1), 0), (minor.saturating_sub(1), 0)];
        minors.map(|(minor, patch)| format!("v{major}.{minor}.{patch}"))
    };
    named.take(4).filter_map(|found| KubernetesVersion::parse_tolerant(found.as_str())).flat_map(beside).collect()
}
