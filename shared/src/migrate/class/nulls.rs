//! The parts of a template's output that may not be printed, or come out as null. They may leave a parent empty.

use std::collections::BTreeSet;

use regex::regex;

use super::operation::Pointer;
use super::variables::Variables;
use crate::load::manifest::syntax::{Form, Node, Slot};
use crate::migrate::formula::{ALWAYS, Formula, NEVER};
use crate::migrate::go_template::Skeleton;

/// Each by its steps from `node`, with when it is absent.
pub(super) fn of(skeleton: &Skeleton, node: &Node, variables: Variables) -> Vec<(Pointer, Formula)> {
    if node.form == Form::Scalar {
        return vec![(Vec::new(), prints_nothing(&skeleton.show(&skeleton.yaml[node.span.clone()]), variables))];
    }
    let printed = |slot: &Slot| skeleton.blocks_at(slot.marker.start).condition().unwrap_or(ALWAYS);
    let mut nulls = Vec::new();
    if node.form == Form::Block {
        nulls.push((Vec::new(), !Formula::any(node.slots.iter().map(printed))));
    }
    let keys: BTreeSet<_> = node.slots.iter().filter_map(|slot| slot.key.as_ref()).collect();
    for key in keys {
        let slots: Vec<_> = node.slots.iter().filter(|slot| slot.key.as_ref() == Some(key)).collect();
        nulls.push((vec![key.clone()], !Formula::any(slots.iter().copied().map(printed))));
        if let [only] = slots[..] {
            let below = of(skeleton, &only.node, variables).into_iter();
            nulls.extend(below.map(|(steps, when)| ([vec![key.clone()], steps].concat(), when)));
        }
    }
    nulls
}

/// When a template that is only a string variable, without quotes, prints the empty string.
pub(super) fn prints_nothing(template: &str, variables: Variables) -> Formula {
    let Some(found) = regex!(r"^\s*\{\{-?\s*\.([\w.]+)\s*-?\}\}\s*$").captures(template) else { return NEVER };
    let schema = variables.schema(&found[1]);
    let is_excluded = schema["minLength"].as_u64() > Some(0)
        || schema["enum"].as_array().is_some_and(|members| members.iter().all(|member| member != ""));
    if schema["type"] == "string" && !is_excluded { Formula::of(&format!(r#"eq .{} """#, &found[1])) } else { NEVER }
}
