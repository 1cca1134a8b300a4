//! Taking every secret and token out of a finished report.
//!
//! A report is pasted into pull requests, so it holds no digest that guesses could be tried against.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use super::fields::{Holds, is_secret_path, visit_all};
use super::former::former_secrets;
use super::known::Known;
use super::search::{Search, Seek};
use super::token::{Salt, is_withheld};
use super::undefined::{Undefined, visit_variables};
use super::withhold::{Withholder, rewrite};
use crate::kinds::{self, Kind};
use crate::manifest::Object;
use crate::path::FieldPath;
use crate::report::{Change, Finding, Report, Source};

const MASK: &str = "(withheld)";
const CHANGED_MASK: &str = "(withheld, changed)";

/// A line that gives a value to a field which is always secret.
static SECRET_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u:\b)(?:passwd|token|tlsBootstrapToken)["']? *: *[^ ]"#).expect("it is valid"));

pub(crate) fn mask(report: &mut Report, known: &Known) {
    let salt = Salt::for_masks();
    let mut withholder = Withholder::new(known, &[], salt.clone());
    if known.holders.iter().any(|object| object.is(kinds::CLUSTER)) {
        let former = former_in_changes(report, &withholder.search);
        if !former.is_empty() {
            withholder = Withholder::new(known, &former, salt);
        }
    }
    let password_variables = known.classes.password_variables();
    let mut mask =
        Mask { withholder, known, password_variables, cleared: HashSet::new(), secret_lines: OnceLock::new() };

    report.clusters.par_iter_mut().flat_map_iter(|cluster| &mut cluster.variables).for_each(|variable| {
        mask.value(&variable.name, &mut variable.value);
    });
    for cluster in report.clusters.iter().filter(|_| !known.undefined.is_empty()) {
        let shown = cluster.variables.iter().filter(|variable| !variable.value.to_string().contains(MASK));
        mask.cleared.extend(shown.map(|variable| (cluster.name.clone(), variable.name.clone())));
    }
    report.findings.par_iter_mut().for_each(|finding| mask.finding(finding));
    report.assumptions.iter_mut().for_each(|text| mask.text(text, Seek::Distinctive));
    report.objects.par_iter_mut().for_each(|generated| mask.value("", &mut generated.object));
    report.machines.par_iter_mut().flat_map_iter(|machine| &mut machine.reasons).for_each(|reason| {
        mask.text(&mut reason.message, Seek::Distinctive);
        reason.changes.iter_mut().for_each(|change| mask.change(change, false));
    });
    report.updates.par_iter_mut().for_each(|update| {
        let is_secret = Kind::of(&update.object.api_version, &update.object.kind) == kinds::SECRET;
        update.changes.iter_mut().for_each(|change| mask.change(change, is_secret));
    });
    for operation in &mut report.operations {
        let is_secret = Kind::of(&operation.object.api_version, &operation.object.kind) == kinds::SECRET;
        operation.changes.iter_mut().for_each(|change| mask.change(change, is_secret));
    }
}

fn former_in_changes(report: &Report, search: &Search) -> Vec<String> {
    let of_machines = report.machines.par_iter().flat_map_iter(|it| &it.reasons).flat_map_iter(|it| &it.changes);
    let changes = of_machines.chain(report.updates.par_iter().flat_map_iter(|update| &update.changes));
    let pairs = changes.filter_map(|change| Some([change.from.as_ref()?, change.to.as_ref()?]));
    pairs.flat_map_iter(|pair| former_secrets(&pair, search)).collect()
}

struct Mask<'a> {
    withholder: Withholder<'a>,
    known: &'a Known,
    password_variables: BTreeSet<&'a str>,
    /// The Clusters and variables that the report shows in full. A server may have had a class that we lack.
    cleared: HashSet<(String, String)>,
    /// By file, and worked out only for the files that the report quotes.
    secret_lines: OnceLock<HashMap<&'a str, SecretLines<'a>>>,
}

#[derive(Default)]
struct SecretLines<'a> {
    holders: Vec<&'a Object>,
    undefined: Vec<&'a Undefined>,
    lines: OnceLock<BTreeSet<usize>>,
}

impl Mask<'_> {
    fn finding(&self, finding: &mut Finding) {
        let related = finding.related.iter_mut();
        for text in [&mut finding.message].into_iter().chain(&mut finding.help) {
            self.text(text, Seek::All);
        }
        finding.path.iter_mut().for_each(|path| self.text(path, Seek::Distinctive));
        related.map(|it| &mut it.source).chain(&mut finding.source).for_each(|source| self.source(source));
    }

    fn change(&self, change: &mut Change, is_of_secret: bool) {
        let steps = || change.path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let is_data = is_of_secret && steps().next().is_some_and(|first| first == "data" || first == "stringData");
        // These annotations hold a whole object.
        let is_copy = change.path.ends_with("last-applied-configuration]") || change.path.ends_with("conversion-data]");
        let is_secret = is_data || is_copy || is_secret_path(steps()) || self.is_computed_from_password(change);
        let field = steps().rfind(|step| step.parse::<usize>().is_err()).unwrap_or_default().to_owned();

        for value in change.from.iter_mut().chain(&mut change.to) {
            self.numbers_to_text(value);
            if is_secret {
                visit_all(value, Holds::Data, &mut |value, holds| self.withhold_as_text(value, holds));
            }
            self.withholder.withhold(&field, value);
        }
        let old = change.from.as_mut().map(|value| hide(value, &BTreeSet::new())).unwrap_or_default();
        change.to.iter_mut().for_each(|value| drop(hide(value, &old)));

        self.text(&mut change.path, Seek::Distinctive);
        change.cause.iter_mut().flat_map(|cause| &mut cause.source).for_each(|source| self.source(source));
    }

    /// Whether a patch made the value from a password that cannot be recognised in it, as a hash or a part is.
    fn is_computed_from_password(&self, change: &Change) -> bool {
        let mut read = change.cause.iter().flat_map(|cause| &cause.variables);
        let shows_password = |value: &Value| !self.withholder.search.hits(&value.to_string(), Seek::All).is_empty();
        read.any(|name| self.password_variables.contains(&**name))
            && !change.from.iter().chain(&change.to).any(shows_password)
    }

    fn value(&self, field: &str, value: &mut Value) {
        self.numbers_to_text(value);
        // Whatever a variable is called, its value is searched for weak passwords too.
        self.withholder.withhold(if Seek::for_field(field) == Seek::All { field } else { "" }, value);
        hide(value, &BTreeSet::new());
    }

    /// A password that was written without its quotes.
    fn numbers_to_text(&self, value: &mut Value) {
        if !self.known.credentials.is_empty() {
            visit_all(value, Holds::Credential, &mut |value, holds| {
                if value.is_number() && self.known.credentials.contains(&value.to_string()) {
                    self.withhold_as_text(value, holds);
                }
            });
        }
    }

    fn withhold_as_text(&self, value: &mut Value, holds: Holds) {
        if value.is_number() {
            *value = value.to_string().into();
        }
        self.withholder.withhold_field(value, holds);
    }

    fn text(&self, text: &mut String, seek: Seek) {
        if let Some(masked) = self.withholder.search.replace(text, seek, |_, _| MASK.into()) {
            *text = masked;
        }
    }

    /// A line with a secret is left out whole: YAML has too many ways to write a value to cut just that out.
    fn source(&self, source: &mut Source) {
        let Some(snippet) = &source.snippet else { return };
        if !self.withholder.search.hits(&snippet.text, Seek::Distinctive).is_empty()
            || ((snippet.text.contains("passwd") || snippet.text.contains("oken"))
                && SECRET_LINE.is_match(&snippet.text))
            || self.is_secret_line(&source.file, source.line)
        {
            source.snippet = None;
        }
    }

    fn is_secret_line(&self, file: &str, line: usize) -> bool {
        let by_file = self.secret_lines.get_or_init(|| {
            let mut by_file: HashMap<_, SecretLines> = HashMap::new();
            self.known.holders.iter().for_each(|it| by_file.entry(it.file_name()).or_default().holders.push(it));
            self.known
                .undefined
                .iter()
                .for_each(|it| by_file.entry(it.cluster.file_name()).or_default().undefined.push(it));
            by_file
        });
        by_file.get(file).is_some_and(|file| file.lines.get_or_init(|| self.lines_in(file)).contains(&line))
    }

    fn lines_in(&self, file: &SecretLines) -> BTreeSet<usize> {
        let secrets = |value: &mut Value| self.known.classes.visit(value, &mut |value, _| *value = Value::Null);
        let of_undefined = file.undefined.iter().flat_map(|Undefined { cluster, names }| {
            let is_hidden =
                |name: &str| names.contains(name) && !self.cleared.contains(&(cluster.name().into(), name.into()));
            lines_of(cluster, |value| {
                visit_variables("", value, &mut |name, value| {
                    if is_hidden(name) {
                        *value = Value::Null;
                    }
                });
            })
        });
        file.holders.iter().flat_map(|holder| lines_of(holder, secrets)).chain(of_undefined).collect()
    }
}

/// The lines of the values that `erase` takes out of the object.
fn lines_of(object: &Object, erase: impl FnOnce(&mut Value)) -> Vec<usize> {
    let original = object.parse();
    let mut erased = original.clone();
    erase(&mut erased);
    let mut paths = Vec::new();
    differing_leaves(FieldPath::root(), &original, &erased, &mut paths);
    paths.iter().filter_map(|path| Some(object.locate(path)?.line)).collect()
}

/// Puts a mask for each token, and gives the tokens. When `old` has some, the others are marked as changed.
fn hide(value: &mut Value, old: &BTreeSet<String>) -> BTreeSet<String> {
    let hidden = std::cell::RefCell::new(BTreeSet::new());
    rewrite("", value, Seek::All, &|text, seek| {
        Search::default().replace(text, seek, |found, decoded| {
            let found = decoded.filter(|inner| is_withheld(inner)).unwrap_or(found);
            hidden.borrow_mut().insert(found.to_owned());
            (if old.is_empty() || old.contains(found) { MASK } else { CHANGED_MASK }).into()
        })
    });
    hidden.into_inner()
}

fn differing_leaves(path: FieldPath, a: &Value, b: &Value, found: &mut Vec<FieldPath>) {
    match a {
        _ if a == b => {}
        Value::Object(fields) => {
            fields.iter().for_each(|(name, a)| differing_leaves(path.field(name), a, &b[name], found))
        }
        Value::Array(items) => {
            (items.iter().enumerate()).for_each(|(at, a)| differing_leaves(path.index(at), a, &b[at], found))
        }
        _ => found.push(path),
    }
}
