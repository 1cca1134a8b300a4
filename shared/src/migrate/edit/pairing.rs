//! Finds, for each part of the new value, the part of the old text that it comes from.

use std::collections::HashSet;

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::Origin;
use crate::load::manifest::syntax::{Node, Slot};

/// New keys come in this order, and the others after them.
const FIRST_KEYS: [&str; 8] = ["name", "description", "enabledIf", "apiVersion", "kind", "selector", "op", "path"];
/// Lists that are longer than this are paired by position.
const MAX_ALIGNED: usize = 1000;

pub(super) struct Pair<'a> {
    pub key: Option<&'a str>,
    pub value: &'a Value,
    /// The slot whose value this takes the place of.
    pub old: Option<&'a Slot>,
    /// The slot whose comments go above it. For an argument that is its old entry, whose value lies a level deeper.
    pub lead: Option<&'a Slot>,
    pub children: Vec<Pair<'a>>,
}

/// The nearest list item, or the root, on both sides. Fields move only within it.
struct Base<'a> {
    old_path: FieldPath,
    node: Option<&'a Node>,
}

struct Pairing<'o> {
    origin: Origin<'o>,
    kept: HashSet<usize>,
}

/// The root's pair, and the starts of the slots that are paired.
pub(super) fn of<'a>(root: &'a Node, value: &'a Value, origin: Origin) -> (Pair<'a>, HashSet<usize>) {
    let mut pairing = Pairing { origin, kept: HashSet::new() };
    let base = Base { old_path: FieldPath::root(), node: Some(root) };
    let children = pairing.children(value, &FieldPath::root(), Some(root), &base);
    (Pair { key: None, value, old: None, lead: None, children }, pairing.kept)
}

impl<'a> Pair<'a> {
    /// Where it stood, or else the first of its parts.
    pub fn position(&self) -> Option<usize> {
        self.lead.map(|slot| slot.marker.start).or_else(|| self.children.iter().filter_map(Self::position).min())
    }

    pub fn order(&self) -> Vec<usize> {
        self.lead.map(|slot| slot.marker.start).into_iter().chain(self.children.iter().flat_map(Self::order)).collect()
    }

    pub fn old_node(&self) -> Option<&'a Node> {
        self.old.map(|slot| &slot.node)
    }
}

impl Pairing<'_> {
    fn claim<'a>(&mut self, slot: Option<&'a Slot>) -> Option<&'a Slot> {
        slot.filter(|slot| self.kept.insert(slot.marker.start))
    }

    fn children<'a>(
        &mut self,
        value: &'a Value,
        path: &FieldPath,
        old: Option<&'a Node>,
        base: &Base<'a>,
    ) -> Vec<Pair<'a>> {
        match (value, old) {
            (Value::Object(fields), _) => {
                let entry = |(key, value): (&'a String, &'a Value)| {
                    let path = path.field(key);
                    let moved =
                        (self.origin)(&path).strip_prefix(&base.old_path).and_then(|rest| find(base.node?, &rest));
                    let old = self.claim(moved.or_else(|| old?.entry(key)));
                    let children = self.children(value, &path, old.map(|slot| &slot.node), base);
                    Pair { key: Some(key), value, old, lead: old, children }
                };
                let mut pairs: Vec<_> = fields.iter().map(entry).collect();
                let rank = |pair: &Pair| FIRST_KEYS.iter().position(|key| pair.key == Some(*key));
                pairs.sort_by_cached_key(|pair| [pair.position(), rank(pair)].map(|it| it.unwrap_or(usize::MAX)));
                pairs
            }
            (Value::Array(items), Some(map)) if map.value.is_object() => {
                items.iter().map(|item| self.named_item(item, path, map)).collect()
            }
            (Value::Array(items), _) => {
                let slots = aligned(old.map_or(&[][..], |list| &list.slots), items);
                let item = |(index, (value, slot)): (usize, (&'a Value, Option<&'a Slot>))| {
                    let (path, old) = (path.index(index), self.claim(slot));
                    let base = Base { old_path: (self.origin)(&path), node: old.map(|slot| &slot.node) };
                    Pair { key: None, value, old, lead: old, children: self.children(value, &path, base.node, &base) }
                };
                items.iter().zip(slots).enumerate().map(item).collect()
            }
            _ => Vec::new(),
        }
    }

    /// An item of a list that was a map.
    fn named_item<'a>(&mut self, item: &'a Value, path: &FieldPath, map: &'a Node) -> Pair<'a> {
        let entry = self.claim(item["name"].as_str().and_then(|name| map.entry(name)));
        let mut children = self.children(item, path, None, &Base { old_path: FieldPath::root(), node: None });
        children.iter_mut().filter(|child| child.key == Some("value")).for_each(|child| child.old = entry);
        Pair { key: None, value: item, old: None, lead: entry, children }
    }
}

fn find<'a>(node: &'a Node, path: &FieldPath) -> Option<&'a Slot> {
    let mut found: Option<&Slot> = None;
    for step in path.steps() {
        let (Step::Field(key) | Step::Key(key)) = step else { return None };
        found = Some(found.map_or(node, |slot| &slot.node).entry(key)?);
    }
    found
}

/// For each item its old slot, in the old order, such that as much as possible stays.
fn aligned<'a>(slots: &'a [Slot], items: &[Value]) -> Vec<Option<&'a Slot>> {
    let is_same = || slots.iter().map(|slot| &slot.node.value).eq(items);
    if slots.len().max(items.len()) > MAX_ALIGNED || is_same() {
        return (0..items.len()).map(|index| slots.get(index)).collect();
    }
    // The best score for the slots and items from each pair of positions on.
    let mut best = vec![vec![0_usize; items.len() + 1]; slots.len() + 1];
    let score = |old: usize, new: usize| 1 + likeness(&slots[old].node.value, &items[new]);
    for old in (0..slots.len()).rev() {
        for new in (0..items.len()).rev() {
            best[old][new] = (score(old, new) + best[old + 1][new + 1]).max(best[old + 1][new]).max(best[old][new + 1]);
        }
    }
    let (mut paired, mut old) = (Vec::new(), 0);
    while paired.len() < items.len() {
        let new = paired.len();
        if old < slots.len() && best[old][new] == score(old, new) + best[old + 1][new + 1] {
            paired.push(Some(&slots[old]));
            old += 1;
        } else if old < slots.len() && best[old][new] == best[old + 1][new] {
            old += 1;
        } else {
            paired.push(None);
        }
    }
    paired
}

/// How much of their scalars two values share, in the same places.
fn likeness(a: &Value, b: &Value) -> usize {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => a.iter().filter_map(|(key, a)| Some(likeness(a, b.get(key)?))).sum(),
        (Value::Array(a), Value::Array(b)) => a.iter().zip(b).map(|(a, b)| likeness(a, b)).sum(),
        // A path that gains or loses its last step is still nearer to its old self than to any other.
        (Value::String(a), Value::String(b)) if a != b => {
            a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count().min(200)
        }
        _ => 256 * usize::from(a == b),
    }
}
