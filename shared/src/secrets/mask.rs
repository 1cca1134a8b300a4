//! Taking every secret and token out of a finished report.
//!
//! A report is pasted into pull requests, so it holds no digest that guesses could be tried against.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use capi_check_schema::withheld::{CHANGED_MASK, MASK, Salt, is_withheld};
use rayon::prelude::*;
use serde_json::Value;

use super::derived::{Stencils, stencils};
use super::fields::{Holds, visit_all};
use super::known::Known;
use super::quotes::Quotes;
use super::search::{Search, Seek};
use super::withhold::{Withholder, rewrite};
use crate::base::kinds::{self, Kind};
use crate::report::{Change, Finding, ObjectRef, Report, Severity, Source};

/// The stencils of the Clusters of which a report may show a generated value.
pub(super) fn stencils_for<'a>(report: &Report, known: &'a Known) -> Stencils<'a> {
    let has_changes = |machine: &&crate::report::Machine| machine.reasons.iter().any(|it| !it.changes.is_empty());
    let mut shown: HashSet<&str> = report.machines.iter().filter(has_changes).map(|it| &*it.cluster).collect();
    shown.extend(report.updates.iter().filter_map(|update| update.cluster.as_deref()));
    shown.extend(report.objects.iter().map(|generated| &*generated.cluster));
    // A finding on a class or a generated object does not say for which Cluster it was made.
    let mut may_show_any = false;
    for object in report.findings.iter().filter(|it| it.severity != Severity::Note).filter_map(|it| it.object.as_ref())
    {
        may_show_any |= kind_of(object) != kinds::CLUSTER;
        shown.insert(&object.name);
    }
    stencils(known, |cluster| may_show_any || shown.contains(cluster))
}

/// `salt` is that of the tokens in the input, so that a secret and its token count as unchanged.
pub(super) fn mask(report: &mut Report, known: &Known, stencils: Stencils, salt: Salt) {
    let derived = Search::new(stencils.values().flat_map(|stencil| &stencil.derived).map(String::as_str));
    let withholder = Withholder::new(known, stencils, salt);
    let quotes = Quotes::new(known, &withholder.search, &report.findings, sources(report));
    let mask = Mask { withholder: &withholder, derived, quotes };

    report.clusters.par_iter_mut().for_each(|cluster| {
        for variable in &mut cluster.variables {
            mask.variables(&cluster.name, &mut variable.value);
            mask.withhold(&variable.name, &mut variable.value);
            hide(&mut variable.value, &BTreeSet::new());
        }
    });
    report.findings.par_iter_mut().for_each(|finding| mask.finding(finding));
    report.assumptions.iter_mut().for_each(|text| mask.text(text, Seek::Distinctive));
    report.objects.par_iter_mut().for_each(|generated| {
        withholder.withhold_derived(&generated.cluster, &mut generated.object);
        mask.withhold("", &mut generated.object);
        hide(&mut generated.object, &BTreeSet::new());
    });
    report.machines.par_iter_mut().for_each(|machine| {
        for reason in &mut machine.reasons {
            mask.text(&mut reason.message, Seek::Distinctive);
            reason.changes.iter_mut().for_each(|change| mask.change(change, Subject::Member(&machine.cluster)));
        }
    });
    report.updates.par_iter_mut().for_each(|update| {
        let subject = Subject::of(&update.object, update.cluster.as_deref());
        update.changes.iter_mut().for_each(|change| mask.change(change, subject));
    });
    for operation in &mut report.operations {
        let subject = Subject::of(&operation.object, None);
        operation.changes.iter_mut().for_each(|change| mask.change(change, subject));
    }
}

/// What a change is made to.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Secret,
    Cluster(&'a str),
    /// An object of this Cluster.
    Member(&'a str),
    Other,
}

impl<'a> Subject<'a> {
    fn of(object: &'a ObjectRef, cluster: Option<&'a str>) -> Self {
        match kind_of(object) {
            kind if kind.name.eq_ignore_ascii_case(kinds::SECRET.name) => Self::Secret,
            kinds::CLUSTER => Self::Cluster(&object.name),
            _ => cluster.map_or(Self::Other, Self::Member),
        }
    }
}

struct Mask<'a> {
    withholder: &'a Withholder<'a>,
    /// Finds what patches made of secrets, which a message may quote.
    derived: Search,
    quotes: Quotes<'a>,
}

impl Mask<'_> {
    fn finding(&self, finding: &mut Finding) {
        for text in [&mut finding.message].into_iter().chain(&mut finding.help) {
            self.text(text, Seek::Message);
        }
        finding.path.iter_mut().for_each(|path| self.text(path, Seek::Distinctive));
        let related = finding.related.iter_mut().map(|it| &mut it.source);
        related.chain(&mut finding.source).for_each(|source| self.quotes.censor(source));
    }

    fn change(&self, change: &mut Change, subject: Subject) {
        let steps = steps_of(&change.path);
        let mut trail: Vec<_> = steps.iter().map(|step| change.path[step.clone()].to_owned()).collect();
        let is_data = matches!(subject, Subject::Secret)
            && trail.first().is_none_or(|first| !["metadata", "type", "immutable"].contains(&&**first));
        // These annotations hold a whole object.
        let is_copy = change.path.ends_with("last-applied-configuration]") || change.path.ends_with("conversion-data]");
        // The name of a pair, or the pointer of a patch, says what its `value` is.
        let named = trail.iter().rfind(|step| step.parse::<usize>().is_err() && *step != "value");
        let field = named.and_then(|step| step.rsplit('/').next()).unwrap_or_default().to_owned();
        let stencil = if let Subject::Member(cluster) = subject { self.withholder.stencil(cluster) } else { None };

        for value in change.from.iter_mut().chain(&mut change.to) {
            match (subject, stencil) {
                _ if is_data || is_copy => visit_all(value, Holds::Data, &mut |value, _| self.withhold_as_text(value)),
                (Subject::Cluster(name), _) if change.path.contains("variables") => self.variables(name, value),
                (Subject::Cluster(name), _) => lists_of_variables(value, &mut |list| self.variables(name, list)),
                (_, Some(stencil)) => stencil.apply(&mut trail, value, self.withholder),
                _ => {}
            }
            self.withhold(&field, value);
        }
        let old = change.from.as_mut().map(|value| hide(value, &BTreeSet::new())).unwrap_or_default();
        change.to.iter_mut().for_each(|value| drop(hide(value, &old)));

        if let Some(stencil) = stencil {
            for (at, step) in steps.into_iter().enumerate().rev() {
                change.path.replace_range(step, &stencil.name(&trail[..at], &trail[at], self.withholder));
            }
        }
        self.text(&mut change.path, Seek::Distinctive);
        change.cause.iter_mut().flat_map(|cause| &mut cause.source).for_each(|source| self.quotes.censor(source));
    }

    /// Withholds the Cluster's secrets in a part of its variables, however ordinary they look.
    fn variables(&self, cluster: &str, value: &mut Value) {
        let known = self.withholder.known;
        let Some(keeper) = known.clusters.get(cluster) else { return };
        visit_all(value, Holds::Unsure, &mut |value, holds| {
            if value.as_str().is_some_and(|text| keeper.hidden.contains(text)) {
                self.withholder.withhold_field(value, holds);
            }
        });
    }

    fn withhold(&self, field: &str, value: &mut Value) {
        let known = self.withholder.known;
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

    fn withhold_as_text(&self, value: &mut Value) {
        if value.is_number() {
            *value = value.to_string().into();
        }
        self.withholder.withhold_field(value, Holds::Data);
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

fn sources(report: &Report) -> impl Iterator<Item = &Source> {
    let of_findings =
        report.findings.iter().flat_map(|it| it.source.iter().chain(it.related.iter().map(|it| &it.source)));
    let changes = (report.machines.iter().flat_map(|it| &it.reasons).flat_map(|it| &it.changes))
        .chain(report.updates.iter().flat_map(|update| &update.changes))
        .chain(report.operations.iter().flat_map(|operation| &operation.changes));
    of_findings.chain(changes.filter_map(|change| change.cause.as_ref()?.source.as_ref()))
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
