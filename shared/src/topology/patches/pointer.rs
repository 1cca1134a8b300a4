//! One JSON patch operation, as the library in the controller runs it: no parent is ever created.

use capi_check_schema::path::{FieldPath, Step, item_name};
use serde_json::Value;

use crate::load::model::Op;

/// Deeper than any schema, and shallow enough for every recursive walk.
const MAX_SEGMENTS: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) struct Applied {
    /// Where it wrote. A list item goes by its name if it has one.
    pub path: FieldPath,
    /// What was there before.
    pub displaced: Option<Value>,
}

/// The part of the pointer that does not exist.
#[derive(Debug, PartialEq)]
pub(super) struct Missing {
    pub pointer: String,
    pub is_parent: bool,
    /// The fields that exist beside it.
    pub siblings: Vec<String>,
}

pub(super) fn apply(document: &mut Value, op: Op, pointer: &str, value: Value) -> Result<Applied, Missing> {
    let raw: Vec<_> = pointer.split('/').skip(1).collect();
    let missing = |depth: usize, holder: &Value| Missing {
        pointer: raw[..raw.len().min(depth + 1)].iter().flat_map(|segment| ["/", segment]).collect(),
        is_parent: depth + 1 < raw.len(),
        siblings: holder.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect(),
    };
    let keys: Vec<_> = raw.iter().map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect();
    let Some((last, parents)) = keys.split_last().filter(|_| keys.len() <= MAX_SEGMENTS) else {
        return Err(missing(0, &Value::Null));
    };

    let mut steps = Vec::new();
    let mut holder = document;
    for (depth, key) in parents.iter().enumerate() {
        let index = key.parse::<usize>().ok().filter(|_| holder.is_array());
        let child = index.map_or_else(|| holder.get(key), |index| holder.get(index));
        let Some(child) = child.filter(|child| child.is_object() || child.is_array()) else {
            return Err(missing(depth, holder));
        };
        steps.push(index.map_or_else(|| Step::Field(key.clone()), |index| step_to(child, index)));
        holder = match index {
            Some(index) => &mut holder[index],
            None => &mut holder[key],
        };
    }

    let (step, displaced) = match (&mut *holder, op) {
        (Value::Object(fields), Op::Add) => (Step::Field(last.clone()), fields.insert(last.clone(), value)),
        (Value::Object(fields), Op::Replace) if fields.contains_key(last) => {
            (Step::Field(last.clone()), fields.insert(last.clone(), value))
        }
        (Value::Object(fields), Op::Remove) if fields.contains_key(last) => {
            (Step::Field(last.clone()), fields.remove(last))
        }
        (Value::Array(items), Op::Add) => {
            let index =
                if last == "-" { Some(items.len()) } else { last.parse().ok().filter(|index| *index <= items.len()) };
            let Some(index) = index else { return Err(missing(parents.len(), &Value::Null)) };
            items.insert(index, value);
            (step_to(&items[index], index), None)
        }
        // The class's webhook lets no other operation name a list item.
        _ => return Err(missing(parents.len(), holder)),
    };
    Ok(Applied { path: steps.into_iter().chain([step]).collect(), displaced })
}

fn step_to(item: &Value, index: usize) -> Step {
    item_name(item).map_or(Step::Index(index), |name| Step::Key(name.into()))
}

/// The path that a pointer names, as far as that can be told without the document.
pub(super) fn path_of(pointer: &str) -> FieldPath {
    let keys = pointer.split('/').skip(1).take_while(|key| *key != "-" && key.parse::<usize>().is_err());
    keys.map(|key| Step::Field(key.replace("~1", "/").replace("~0", "~"))).collect()
}
