//! From a line of rendered text back to the line that a person wrote.
//!
//! No renderer says where a value came from. So the two sides' inputs are compared, and the value is sought among the
//! edited lines. Failing that, the place is in the file that made the object.

mod outline;
mod search;

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use capi_check::report::{AuthoredLine, Report, Source};

use super::part::{Maker, Part};
use super::variables::Use;
use search::Search;

/// The parts whose text nobody wrote as it is, by the index of their source.
#[derive(Default)]
pub(super) struct Traces {
    pub new: Vec<(usize, Part)>,
    pub base: Option<Vec<(usize, Part)>>,
}

struct Tracer<'a> {
    parts: HashMap<&'a str, Traced<'a>>,
    /// The variables that the base used, with their values.
    old_values: Option<HashSet<(&'a str, &'a str)>>,
}

struct Traced<'a> {
    part: &'a Part,
    /// The same source's output at the base.
    old: Option<&'a Part>,
    search: OnceLock<Search<'a>>,
}

impl Traces {
    pub fn is_traced(part: &Part) -> bool {
        !part.inputs().is_empty() || !part.substitutions.lines.is_empty()
    }

    pub fn apply(&self, report: &mut Report) {
        let base = || self.base.iter().flatten();
        let mut parts = HashMap::new();
        for (_, part) in base() {
            parts.insert(&*part.name, Traced { part, old: None, search: OnceLock::new() });
        }
        let rendered: HashMap<_, _> =
            base().filter(|(_, part)| !part.inputs().is_empty()).map(|(at, it)| ((at, &it.key), it)).collect();
        for (source, part) in &self.new {
            parts.insert(
                &*part.name,
                Traced { part, old: rendered.get(&(source, &part.key)).copied(), search: OnceLock::new() },
            );
        }
        if parts.is_empty() {
            return;
        }
        let uses = base().flat_map(|(_, part)| &part.substitutions.uses);
        let old_values = self.base.as_ref().map(|_| uses.map(|it| (&*it.name, &*it.variable.value)).collect());
        let tracer = Tracer { parts, old_values };
        // Every Machine of an owner has the same causes.
        let known: Mutex<HashMap<_, Option<AuthoredLine>>> = Mutex::default();
        let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
        report.retrace(|Source { file, line, .. }| {
            let (file, traced) = tracer.parts.get_key_value(&**file)?;
            let found = known().get(&(*file, *line)).cloned();
            found.unwrap_or_else(|| {
                let found = tracer.trace(traced, *line);
                known().insert((*file, *line), found.clone());
                found
            })
        });
    }
}

impl<'a> Tracer<'a> {
    fn trace(&self, traced: &Traced<'a>, number: usize) -> Option<AuthoredLine> {
        let Traced { part, old, search } = traced;
        let search = search.get_or_init(|| Search::new(part, *old));
        let original = |number: usize| part.substitutions.lines.get(number.checked_sub(1)?).copied();
        let block = search.output.block(number);
        let lines = original(number)..=original(block.last().map_or(number, |line| line.number));
        let mut uses = part.substitutions.uses.iter().filter(|it| lines.contains(&Some(it.line)));
        let is_cause = |it: &&Use| match &self.old_values {
            Some(old_values) => !old_values.contains(&(&*it.name, &*it.variable.value)),
            None => Some(it.line) == original(number),
        };
        if let Some((file, line)) = uses.find(is_cause).and_then(|it| it.variable.origin.clone()) {
            // A ConfigMap may itself come from a renderer.
            let maker = self.parts.get(&*file).filter(|it| !it.part.inputs().is_empty());
            let written = maker.and_then(|it| it.search.get_or_init(|| Search::new(it.part, it.old)).find(line));
            return written.or(Some(AuthoredLine { file, line, text: String::new() }));
        }
        match &part.maker {
            Maker::Kustomize { .. } | Maker::Helm { .. } => search.find(number),
            Maker::Author(_) | Maker::Unknown => {
                let (line, made) = (original(number)?, block.first()?);
                let has_values = part.substitutions.uses.iter().any(|it| it.line == line);
                let text =
                    if has_values { &made.text[..made.text.len() - made.text.trim_start().len()] } else { made.text };
                Some(AuthoredLine { file: part.first_name().into(), line, text: text.into() })
            }
        }
    }
}
