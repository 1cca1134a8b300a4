//! Taking every secret and token out of a finished report.
//!
//! A report is pasted into pull requests, so it holds no digest that guesses could be tried against.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use capi_check_schema::withheld::{CHANGED_MASK, MASK, Salt, is_withheld};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::derived::{Stencils, stencils};
use super::known::Known;
use super::quotes::Quotes;
use super::tokens::Tokeniser;
use super::withhold::Withholder;
use crate::base::kinds::{self, Kind};
use crate::load::secret::is_valid_key;
use crate::report::{self, ClusterName, Memo, ObjectRef, Part, Report, Severity, SharedValue};
use crate::sensitive::{Holds, Search, Seek, rewrite, visit_all, visit_entries};

/// The stencils of the Clusters of which a report may show a generated value.
pub(super) fn stencils_for(report: &mut Report, known: &Known) -> Stencils {
    let shown: Mutex<HashSet<_>> = Mutex::new(report.updates.iter().filter_map(|it| it.cluster.clone()).collect());
    report.visit(&|part| {
        if let Part::Object { cluster, .. }
        | Part::Change {
            subject: report::Subject { cluster: Some(ClusterName { name: cluster, .. }), .. }, ..
        } = part
        {
            shown.lock().insert(cluster.to_owned());
        }
    });
    let mut shown = shown.into_inner();
    // A finding on a class or a generated object does not say for which Cluster it was made.
    let mut may_show_any = false;
    for object in report.findings.iter().filter(|it| it.severity != Severity::Note).filter_map(|it| it.object.as_ref())
    {
        may_show_any |= kind_of(object) != kinds::CLUSTER;
        shown.insert(object.name.clone());
    }
    stencils(known, |cluster| may_show_any || shown.contains(cluster))
}

/// `salt` is that of the tokens in the input, so that a secret and its token count as unchanged.
pub(super) fn mask(report: &mut Report, known: &Known, stencils: Stencils, salt: Salt) {
    let derived = Search::new(stencils.iter().flat_map(|(.., stencil)| &stencil.derived).map(String::as_str));
    let withholder = Withholder::new(known, stencils, salt);
    let quotes = Quotes::new(known, &withholder.search, report);
    let mask =
        Mask { withholder: &withholder, tokeniser: &withholder.tokeniser, derived, quotes, masked: Memo::default() };
    report.visit(&|part| mask.part(part));
}

/// What a change is made to.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Secret,
    Cluster(ClusterName<'a>),
    /// An object of this Cluster.
    Member(ClusterName<'a>),
    Other,
}

impl<'a> Subject<'a> {
    fn of(report::Subject { object, cluster }: report::Subject<'a>) -> Self {
        match object {
            Some(object) if object.kind.eq_ignore_ascii_case(kinds::SECRET.name) => Self::Secret,
            Some(object) if kind_of(object) == kinds::CLUSTER => {
                Self::Cluster(ClusterName { namespace: &object.namespace, name: &object.name })
            }
            _ => cluster.map_or(Self::Other, Self::Member),
        }
    }
}

struct Mask<'a> {
    withholder: &'a Withholder<'a>,
    tokeniser: &'a Tokeniser<'a>,
    /// Finds what patches made of secrets, which a message may quote.
    derived: Search,
    quotes: Quotes<'a>,
    masked: Memo<[Option<SharedValue>; 2]>,
}

impl Mask<'_> {
    fn part(&self, part: Part) {
        match part {
            Part::Message(text) => self.text(text, Seek::Message),
            Part::Text(text) => self.text(text, Seek::Distinctive),
            Part::Value { name, value, variable_of } => {
                variable_of.into_iter().for_each(|cluster| self.variables(cluster, value));
                self.withhold(name, value);
                hide(value, &BTreeSet::new());
            }
            Part::Object { cluster, object } => {
                self.withholder.withhold_derived(cluster, object);
                self.withhold("", object);
                hide(object, &BTreeSet::new());
            }
            Part::Change { subject, path, from, to } => self.change(Subject::of(subject), path, from, to),
            Part::Source(source) => source.iter_mut().for_each(|source| self.quotes.censor(source)),
        }
    }

    fn change(
        &self,
        subject: Subject,
        path: &mut String,
        from: &mut Option<SharedValue>,
        to: &mut Option<SharedValue>,
    ) {
        let steps = steps_of(path);
        let mut trail: Vec<_> = steps.iter().map(|step| path[step.clone()].to_owned()).collect();
        let is_data = matches!(subject, Subject::Secret)
            && trail.first().is_none_or(|first| !["metadata", "type", "immutable"].contains(&&**first));
        // These annotations hold a whole object.
        let is_copy = path.ends_with("last-applied-configuration]") || path.ends_with("conversion-data]");
        let stencil = if let Subject::Member(cluster) = subject { self.withholder.stencil(cluster) } else { None };

        for value in from.iter_mut().chain(&mut *to) {
            value.edit(|value| match (subject, stencil) {
                _ if is_data || is_copy => {
                    visit_entries(value, Holds::Data, &mut |value, _| self.withhold_as_text(value))
                }
                (Subject::Cluster(name), _) if path.contains("variables") => self.variables(name, value),
                // A Machine's reason may show the edit that an extension is given.
                (Subject::Member(name), _) if path.starts_with("spec.topology.variables") => {
                    self.variables(name, value)
                }
                (Subject::Cluster(name), _) => lists_of_variables(value, &mut |list| self.variables(name, list)),
                (_, Some(stencil)) => stencil.apply(&mut trail, value, self.tokeniser),
                _ => {}
            });
        }
        [*from, *to] = self.masked.of(path, from, to, || self.wherever(&trail, [from.clone(), to.clone()]));

        if let Some(stencil) = stencil {
            for (at, step) in steps.into_iter().enumerate().rev() {
                path.replace_range(step, &stencil.name(&trail[..at], &trail[at], self.tokeniser));
            }
        }
        if is_data && trail.iter().any(|key| !is_valid_key(key)) {
            let field = trail.first().filter(|it| is_valid_key(it)).map_or("data", String::as_str);
            *path = format!("{field}[{MASK}]");
        }
        self.text(path, Seek::Distinctive);
    }

    /// Masks what is secret whatever a change is made to, in its old and its new value.
    fn wherever(&self, trail: &[String], mut values: [Option<SharedValue>; 2]) -> [Option<SharedValue>; 2] {
        // The name of a pair, or the pointer of a patch, says what its `value` is.
        let named = trail.iter().rfind(|step| step.parse::<usize>().is_err() && *step != "value");
        let field = named.and_then(|step| step.rsplit('/').next()).unwrap_or_default();
        let mut old = BTreeSet::new();
        for value in values.iter_mut().flatten() {
            old = value.edit(|value| {
                match trail {
                    [.., file, last] if last == "content" => self.withhold_content(file, value),
                    _ => self.withhold(field, value),
                }
                hide(value, &old)
            });
        }
        values
    }

    /// Withholds the Cluster's secrets in a part of its variables, however ordinary they look.
    fn variables(&self, cluster: ClusterName, value: &mut Value) {
        let Some(keeper) = self.tokeniser.known.clusters.nearest(cluster.namespace, cluster.name) else { return };
        visit_all(value, Holds::Unsure, &mut |value, holds| {
            if value.as_str().is_some_and(|text| keeper.hidden.contains(text)) {
                self.tokeniser.withhold_field(value, holds);
            }
        });
    }

    fn withhold(&self, field: &str, value: &mut Value) {
        let known = self.tokeniser.known;
        // A number cannot show that it is withheld, so it becomes a text.
        known.classes.visit_under(field, value, &mut |value, _| {
            if value.is_number() {
                self.withhold_as_text(value);
            }
        });
        if !known.credentials.is_empty() {
            visit_all(value, Holds::Credential, &mut |value, _| {
                if value.is_number() && known.credentials.contains(&value.to_string()) {
                    self.withhold_as_text(value);
                }
            });
        }
        self.withholder.withhold(field, value);
    }

    /// A file's path may say that its content is secret.
    fn withhold_content(&self, path: &str, content: &mut Value) {
        let mut file = json!({"path": path, "content": content.take()});
        self.withhold("", &mut file);
        *content = file["content"].take();
    }

    fn withhold_as_text(&self, value: &mut Value) {
        if value.is_number() {
            *value = value.to_string().into();
        }
        self.tokeniser.withhold_field(value, Holds::Data);
    }

    fn text(&self, text: &mut String, seek: Seek) {
        for search in [&self.derived, &self.withholder.search] {
            if let Some(masked) = search.replace(text, seek, |_, _| MASK.into()) {
                *text = masked;
            }
        }
    }
}

fn kind_of(object: &ObjectRef) -> Kind<'_> {
    Kind::of(&object.api_version, &object.kind)
}

fn lists_of_variables(part: &mut Value, visitor: &mut dyn FnMut(&mut Value)) {
    match part {
        Value::Array(items) => items.iter_mut().for_each(|item| lists_of_variables(item, visitor)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, part)| match name.as_str() {
            "variables" => visitor(part),
            _ => lists_of_variables(part, visitor),
        }),
        _ => {}
    }
}

/// Where each name and index stands in a path such as `files[/etc/a.conf].content`.
fn steps_of(path: &str) -> Vec<Range<usize>> {
    let (mut steps, mut at) = (Vec::new(), 0);
    while at < path.len() {
        let is_bracketed = path[at..].starts_with('[');
        let start = at + usize::from(is_bracketed || path[at..].starts_with('.'));
        let rest = &path[start..];
        let ends_step = |end: &usize| rest[end + 1..].chars().next().is_none_or(|next| next == '.' || next == '[');
        let length =
            if is_bracketed { rest.match_indices(']').map(|it| it.0).find(ends_step) } else { rest.find(['.', '[']) };
        let end = start + length.unwrap_or(rest.len());
        steps.push(start..end);
        at = end + usize::from(is_bracketed);
    }
    steps
}

/// Puts a mask for each token, and gives the tokens. When `old` has some, the others are marked as changed.
fn hide(value: &mut Value, old: &BTreeSet<String>) -> BTreeSet<String> {
    let hidden = std::cell::RefCell::new(BTreeSet::new());
    rewrite("", value, Seek::Tokens, &|text, seek| {
        Search::default().replace(text, seek, |found, decoded| {
            let found = decoded.filter(|inner| is_withheld(inner)).unwrap_or(found);
            hidden.borrow_mut().insert(found.to_owned());
            (if old.is_empty() || old.contains(found) { MASK } else { CHANGED_MASK }).into()
        })
    });
    hidden.into_inner()
}
