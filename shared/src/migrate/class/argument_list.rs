//! The one value that sets a list of arguments whole, sorted by name, whichever patches are on.

use regex::regex;
use serde_json::{Value, json};

use super::operation::Source;
use crate::load::manifest::parse_yaml;
use crate::migrate::formula::{ALWAYS, Formula, operand};
use crate::migrate::go_template::{Piece, pieces};

pub(super) struct Write {
    /// None for an argument of the template.
    pub step: Option<usize>,
    pub when: Formula,
    pub change: Change,
}

pub(super) enum Change {
    Clear,
    Set(String, Argument),
    Unset(String),
    /// Sets each entry of the map that this pipeline gives.
    Spread(String, Quoting),
}

/// How a template prints a value, which is then read as YAML.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// By `quote`, so that it stays as it is.
    Exact,
    Between(char),
    /// An empty value is then null, and its argument is not stored.
    Bare,
}

pub(super) enum Argument {
    Literal(Value),
    /// A pipeline that gives the text.
    Pipeline(String),
    /// A template that prints it as YAML.
    Yaml(String),
}

pub(super) struct Whole {
    pub source: Source,
    /// When the list has any item.
    pub filled: Formula,
    pub copies_template: bool,
}

/// The writes that set something, each with when no later one undoes it.
pub(super) fn lasting(writes: &[Write]) -> Vec<(&Write, Formula)> {
    let undoes = |later: &Change, change: &Change| match (later, change) {
        (Change::Set(later, _) | Change::Unset(later), Change::Set(name, _)) => later == name,
        _ => matches!(later, Change::Clear),
    };
    let lasts = |(index, write): (usize, &Write)| {
        let undoing = writes[index + 1..].iter().filter(|later| undoes(&later.change, &write.change));
        write.when.clone() & !Formula::any(undoing.map(|later| later.when.clone()))
    };
    let all = writes.iter().zip(writes.iter().enumerate().map(lasts));
    all.filter(|(write, _)| matches!(write.change, Change::Set(..) | Change::Spread(..))).collect()
}

/// The list wherever `known` holds. Fails with the patch whose condition cannot be written, if that is the cause.
pub(super) fn whole(writes: &[Write], known: &Formula) -> Result<Whole, Option<usize>> {
    let mut live = lasting(writes);
    live.retain(|(_, when)| (when.clone() & known.clone()).is_possible());
    let filled = Formula::any(live.iter().map(|(write, when)| match &write.change {
        Change::Spread(map, _) => when.clone() & Formula::Pipeline(map.clone()),
        _ => when.clone(),
    }));
    let known = known.clone() & filled.clone();
    live.iter_mut().for_each(|(_, when)| *when = when.given(&known));
    let copies_template = live.iter().any(|(write, _)| write.step.is_none());

    let named = live.iter().map(|(write, when)| match &write.change {
        Change::Set(name, argument) => Some((name.as_str(), argument, when)),
        _ => None,
    });
    let mut after_map = writes.iter().map(|write| &write.change).skip_while(|it| !matches!(it, Change::Spread(..)));
    let unsets_in_map = after_map.any(|change| matches!(change, Change::Unset(_)));
    let source = match named.collect() {
        Some(named) => sorted(named)?,
        None if unsets_in_map => return Err(None),
        None => Source::Template(ranged(&live)?),
    };
    Ok(Whole { source, filled, copies_template })
}

fn sorted(mut named: Vec<(&str, &Argument, &Formula)>) -> Result<Source, usize> {
    named.sort_by_key(|(name, ..)| *name);
    let literal = |(name, argument, when): &(&str, &Argument, &Formula)| match argument {
        Argument::Literal(value) if **when == ALWAYS => Some(json!({"name": name, "value": value})),
        _ => None,
    };
    if let Some(items) = named.iter().map(literal).collect() {
        return Ok(Source::Literal(Value::Array(items)));
    }
    let mut template = String::new();
    for run in named.chunk_by(|a, b| a.2 == b.2) {
        let items: String =
            run.iter().map(|(name, argument, _)| format!("- {}", fields(name, argument, "  "))).collect();
        template += &guarded(items, run[0].2)?;
    }
    Ok(Source::Template(template))
}

/// Go ranges over a map in the order of its keys, which is the order that v1beta1 stored.
fn ranged(live: &[(&Write, Formula)]) -> Result<String, Option<usize>> {
    if let [(Write { change: Change::Spread(map, quoting), .. }, _)] = live {
        return Ok(range(map, *quoting));
    }
    // Where a patch prints YAML, the dict holds each value as YAML, so that it is read as it was.
    let is_yaml = |change: &Change| match change {
        Change::Spread(_, quoting) => *quoting != Quoting::Exact,
        _ => matches!(change, Change::Set(_, Argument::Yaml(_))),
    };
    let holds_yaml = live.iter().any(|(write, _)| is_yaml(&write.change));
    let exact = |operand: String| if holds_yaml { format!("(quote {operand})") } else { operand };
    let mut template = String::from("{{- $arguments := dict }}\n");
    for (write, when) in live {
        let line = match &write.change {
            Change::Set(name, argument) => {
                let value = match argument {
                    Argument::Literal(value) => exact(value.to_string()),
                    Argument::Pipeline(pipeline) => exact(operand(pipeline)),
                    Argument::Yaml(template) => printed_by(template).ok_or(None::<usize>)?,
                };
                format!("{{{{- $_ := set $arguments {} {value} }}}}\n", json!(name))
            }
            Change::Spread(map, quoting) => {
                let value = match quoting {
                    Quoting::Exact => exact("$value".into()),
                    Quoting::Between(mark) => format!("(print {0} $value {0})", json!(mark)),
                    Quoting::Bare => "$value".into(),
                };
                format!(
                    "{{{{- range $name, $value := {map} }}}}{{{{ $_ := set $arguments $name {value} }}}}{{{{ end }}}}\n"
                )
            }
            Change::Clear | Change::Unset(_) => continue,
        };
        template += &guarded(line, when)?;
    }
    Ok(template + &range("$arguments", if holds_yaml { Quoting::Bare } else { Quoting::Exact }))
}

fn range(map: &str, quoting: Quoting) -> String {
    let item = |value: &str| format!("- name: {{{{ $name | quote }}}}\n  value: {value}\n");
    let item = match quoting {
        Quoting::Exact => item("{{ $value | quote }}"),
        Quoting::Between(mark) => item(&format!("{mark}{{{{ $value }}}}{mark}")),
        Quoting::Bare => format!("{{{{- if $value }}}}\n{}{{{{- end }}}}\n", item("{{ $value }}")),
    };
    format!("{{{{- range $name, $value := {map} }}}}\n{item}{{{{- end }}}}\n")
}

fn guarded(lines: String, when: &Formula) -> Result<String, usize> {
    Ok(if *when == ALWAYS { lines } else { format!("{{{{- if {} }}}}\n{lines}{{{{- end }}}}\n", when.text()?) })
}

/// The two lines of an argument in a template. `indent` is that of the second.
pub(super) fn fields(name: &str, argument: &Argument, indent: &str) -> String {
    let is_word = regex!(r"^[a-z][a-z0-9.-]*$").is_match(name) && parse_yaml(name).is_ok_and(|it| it == name);
    let value = match argument {
        Argument::Literal(value) if value.to_string().contains("{{") => format!("{{{{ {value} | quote }}}}"),
        Argument::Literal(value) => value.to_string(),
        Argument::Pipeline(pipeline) => format!("{{{{ {pipeline} | quote }}}}"),
        Argument::Yaml(template) => {
            // At its ends, a trim marker would now eat the list's own blanks.
            let template = regex!(r"^\{\{- ").replace(template.trim(), "{{ ");
            regex!(r" -\}\}$").replace(&template, " }}").replace('\n', &format!("\n{indent}  "))
        }
    };
    format!("name: {}\n{indent}value: {value}\n", if is_word { name.into() } else { json!(name).to_string() })
}

/// What a template prints, as an operand, unless it takes more than printing pipelines on one line.
fn printed_by(template: &str) -> Option<String> {
    let part = |piece: Piece| match piece {
        Piece::Text(text) => (!text.contains('\n')).then(|| json!(text).to_string()),
        Piece::Output(pipeline) => Some(format!("(toString {})", operand(pipeline))),
        Piece::Control(_) => None,
    };
    let parts: Vec<_> = pieces(template.trim()).into_iter().map(part).collect::<Option<_>>()?;
    Some(if let [only] = &parts[..] { only.clone() } else { format!("(print {})", parts.join(" ")) })
}
