//! The steps that a conversion is made of. Run in order they lead to v1beta2, and undone in reverse back to v1beta1.

use capi_check_go::{format_duration, parse_duration};
use capi_check_schema::path::{FieldPath, Step};
use serde_json::{Map, Value, json};

use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::api::crds::Crds;

const NANOSECONDS: i64 = 1_000_000_000;

/// Paths are dotted, and start at the value that the rule is run on.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The v1beta1 path, and the v1beta2 path.
    Moved(&'static str, &'static str),
    /// As `Moved`, from a duration to whole seconds.
    Seconds(&'static str, &'static str),
    /// The value stays where it is, and changes its form.
    Recoded(&'static str, Codec),
    /// Only v1beta1 has this field.
    Dropped(&'static str),
    /// Only v1beta2 has this field.
    Added(&'static str),
    /// v1beta2 gets this value where v1beta1 has none.
    Filled(&'static str, fn() -> Value),
    /// Rules for the object at this path. The empty path is the value itself.
    Within(&'static str, &'static [Rule]),
    /// Rules for each item of the list at this path.
    Each(&'static str, &'static [Rule]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Codec {
    /// From a map of strings to a list of names and values, sorted by name.
    Arguments,
    /// From a map of objects to a list of objects with names, sorted by name.
    NamedItems,
    /// From an object reference to API group, kind and name.
    ContractRef,
    /// From an object reference to API version, kind and name.
    TemplateRef,
}

/// What a v1beta1 reference says and a v1beta2 one does not.
pub(super) struct Surroundings<'a> {
    pub namespace: &'a str,
    pub crds: &'a Crds,
}

pub(super) fn upgrade(rules: &[Rule], value: &mut Value) {
    for rule in rules {
        match *rule {
            Rule::Moved(old, new) => relocate(value, old, new, |moved| moved),
            Rule::Seconds(old, new) => relocate(value, old, new, to_seconds),
            Rule::Recoded(path, codec) => descend(value, path).into_iter().for_each(|found| codec.upgrade(found)),
            Rule::Dropped(path) => drop(take(value, path)),
            Rule::Added(_) => {}
            Rule::Filled(path, make) if value.is_object() => value.set_if_absent(path, make()),
            Rule::Filled(..) => {}
            Rule::Within(path, rules) => descend(value, path).into_iter().for_each(|found| upgrade(rules, found)),
            Rule::Each(path, rules) => items(value, path).for_each(|item| upgrade(rules, item)),
        }
    }
}

pub(super) fn downgrade(rules: &[Rule], value: &mut Value, around: &Surroundings) {
    for rule in rules.iter().rev() {
        match *rule {
            Rule::Moved(old, new) => relocate(value, new, old, |moved| moved),
            Rule::Seconds(old, new) => relocate(value, new, old, to_duration),
            Rule::Recoded(path, codec) => descend(value, path).into_iter().for_each(|it| codec.downgrade(it, around)),
            Rule::Added(path) => drop(take(value, path)),
            Rule::Dropped(_) | Rule::Filled(..) => {}
            Rule::Within(path, rules) => descend(value, path).into_iter().for_each(|it| downgrade(rules, it, around)),
            Rule::Each(path, rules) => items(value, path).for_each(|item| downgrade(rules, item, around)),
        }
    }
}

/// Does to a path what [`downgrade`] does to the value there.
pub(super) fn old_path(rules: &[Rule], path: FieldPath) -> FieldPath {
    rules.iter().rev().fold(path, |path, rule| rule.old_path(&path).unwrap_or(path))
}

impl Rule {
    fn old_path(self, path: &FieldPath) -> Option<FieldPath> {
        let below = |dotted| path.strip_prefix(&FieldPath::of(dotted));
        match self {
            Self::Moved(old, new) | Self::Seconds(old, new) => Some(FieldPath::of(old).join(&below(new)?)),
            Self::Within(at, rules) => Some(FieldPath::of(at).join(&old_path(rules, below(at)?))),
            Self::Each(at, rules) => {
                let below = below(at)?;
                let (item, rest) = below.steps().split_first()?;
                let rest = old_path(rules, rest.iter().cloned().collect());
                Some(FieldPath::of(at).join(&FieldPath::from_iter([item.clone()])).join(&rest))
            }
            Self::Recoded(at, codec) => match (codec, below(at)?.steps()) {
                (Codec::Arguments, [Step::Key(name), ..]) => Some(FieldPath::of(at).key(name)),
                (Codec::Arguments, _) => Some(FieldPath::of(at)),
                (Codec::ContractRef, [Step::Field(name)]) if name == "apiGroup" => {
                    Some(FieldPath::of(at).field("apiVersion"))
                }
                _ => None,
            },
            Self::Dropped(_) | Self::Added(_) | Self::Filled(..) => None,
        }
    }
}

impl Codec {
    fn upgrade(self, value: &mut Value) {
        let Value::Object(fields) = value else { return };
        match self {
            Self::Arguments | Self::NamedItems => {
                fields.sort_keys();
                let item = |(name, content)| {
                    let mut item = if self == Self::Arguments { json!({ "value": content }) } else { content };
                    item.set_at("name", Value::String(name));
                    item
                };
                *value = std::mem::take(fields).into_iter().map(item).collect();
            }
            Self::ContractRef | Self::TemplateRef => {
                fields.retain(|name, _| !["namespace", "uid", "resourceVersion", "fieldPath"].contains(&name.as_str()));
                if self == Self::ContractRef
                    && let Some(Value::String(api_version)) = fields.remove("apiVersion")
                {
                    fields.insert("apiGroup".into(), Kind::of(&api_version, "").group.into());
                }
            }
        }
    }

    fn downgrade(self, value: &mut Value, around: &Surroundings) {
        match (self, &mut *value) {
            (Self::Arguments | Self::NamedItems, Value::Array(items)) => {
                let entry = |mut item: Value| {
                    let name = item.take_at("name")?.as_str()?.to_owned();
                    Some((name, if self == Self::Arguments { item.take_at("value").unwrap_or_default() } else { item }))
                };
                *value = Value::Object(std::mem::take(items).into_iter().filter_map(entry).collect::<Map<_, _>>());
            }
            (Self::ContractRef | Self::TemplateRef, Value::Object(_)) => {
                if !around.namespace.is_empty() {
                    value["namespace"] = around.namespace.into();
                }
                if let Some(Value::String(group)) = value.take_at("apiGroup") {
                    let preferred = around.crds.preferred_api_version(Kind::new(&group, value.str_at("kind")));
                    // Without the CRD any version will do: Cluster API reads only the group.
                    value["apiVersion"] = preferred.unwrap_or_else(|| format!("{group}/v1beta1")).into();
                }
            }
            _ => {}
        }
    }
}

fn to_seconds(duration: Value) -> Value {
    let nanoseconds = duration.as_str().and_then(parse_duration);
    nanoseconds.map_or(duration, |nanoseconds| (nanoseconds / NANOSECONDS).min(i32::MAX.into()).into())
}

fn to_duration(seconds: Value) -> Value {
    seconds.as_i64().map_or(seconds, |seconds| format_duration(seconds.saturating_mul(NANOSECONDS)).into())
}

fn descend<'a>(value: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    if path.is_empty() { Some(value) } else { value.at_mut(path) }
}

fn items<'a>(value: &'a mut Value, path: &str) -> impl Iterator<Item = &'a mut Value> {
    value.at_mut(path).and_then(Value::as_array_mut).into_iter().flatten()
}

fn relocate(value: &mut Value, from: &str, to: &str, recode: fn(Value) -> Value) {
    if let Some(moved) = take(value, from) {
        value.set_at(to, recode(moved));
    }
}

/// Removes a field, and the objects above it that this leaves empty.
fn take(value: &mut Value, path: &str) -> Option<Value> {
    let fields = value.as_object_mut()?;
    let Some((name, rest)) = path.split_once('.') else { return fields.remove(path) };
    let child = fields.get_mut(name)?;
    let taken = take(child, rest)?;
    if child.as_object().is_some_and(Map::is_empty) {
        fields.remove(name);
    }
    Some(taken)
}
