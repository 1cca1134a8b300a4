//! What goes wrong when a class is run on one generated Cluster, and whether a value that we made up is to blame.

use std::collections::BTreeSet;

use capi_check_go::template::outline::{Handling, Use};
use capi_check_schema::path::FieldPath;
use serde_json::{Map, Value};

use super::bench::Bench;
use super::choice::Draft;
use super::dimensions::Place;
use super::readers::Reader;
use super::values::leaves;
use crate::load::field_error::FieldError;
use crate::load::model::KubernetesVersion;
use crate::report::codes::classes::NO_VALUE_PRINTED;
use crate::topology::failure::Failure;
use crate::topology::generate::Desired;

const NO_VALUE: &str = "<no value>";

#[derive(Default)]
pub(super) struct Trial {
    pub faults: Vec<Fault>,
    /// The names of the patches that ran.
    pub reached: BTreeSet<String>,
    /// The parents that only a provider's defaults could supply.
    pub unseen_parents: Vec<FieldError>,
}

#[derive(Clone)]
pub(super) struct Fault {
    pub kind: FaultKind,
    /// At a place in the class.
    pub issue: FieldError,
    /// The line of the template there, from 1.
    pub line: Option<usize>,
    /// The position of the group.
    pub group: usize,
    /// The position of the reader that it is about.
    pub reader: Option<usize>,
    /// For a refusal that no value of a variable has a part in: the readers that may write the field.
    pub writers: Option<Vec<usize>>,
    /// False when real values may not show it, when the class calls `fail`, or when only we cannot go on.
    pub is_sure: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FaultKind {
    /// A template or a variable gives no value.
    Value,
    /// An operation's place does not exist.
    Pointer,
    /// The API server refuses this field. A provider's webhook may yet mend an object that is not Cluster API's own.
    Refusal {
        field: FieldPath,
        is_own: bool,
    },
    /// The Cluster reconciles, with `<no value>` in an object.
    Blank,
    Other,
}

/// Tells a fault from others, whichever Cluster shows it.
pub(super) type FaultKey = (FaultKind, FieldPath, Option<usize>);

impl Fault {
    pub fn key(&self) -> FaultKey {
        (self.kind.clone(), self.issue.path.clone(), self.line)
    }
}

impl Trial {
    /// Those that end the reconcile.
    pub fn stops(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| fault.kind != FaultKind::Blank)
    }

    pub fn shows(&self, key: &FaultKey) -> bool {
        self.faults.iter().any(|fault| fault.is_sure && fault.key() == *key)
    }

    /// `None` when the class refuses the Cluster's variables.
    pub fn run(bench: &Bench, draft: &Draft, manifest: &Value) -> Option<Self> {
        let (inputs, mut trial) = (bench.inputs(manifest)?, Self::default());
        for (group, generator) in bench.generators(&inputs).enumerate() {
            let scene = Scene { bench, draft, group };
            let objects = match generator.generate_with(None) {
                Ok(objects) => objects,
                Err(failure) => {
                    let fault = scene.of_failure(failure);
                    trial
                        .reached
                        .extend(fault.reader.filter(|_| fault.is_sure).map(|at| bench.readers[at].patch.name.clone()));
                    trial.faults.push(fault);
                    continue;
                }
            };
            for object in &objects {
                trial.reached.extend(object.trace.writes.iter().map(|write| write.patch.name.clone()));
                trial.unseen_parents.extend(object.trace.unseen_parents.iter().cloned());
                trial.faults.extend(scene.blanks(object));
                trial.faults.extend(bench.refusals(object).iter().map(|issue| scene.of_refusal(object, issue)));
            }
        }
        Some(trial)
    }
}

/// One group of one Cluster.
pub(super) struct Scene<'s, 'a> {
    pub bench: &'s Bench<'a>,
    draft: &'s Draft,
    pub group: usize,
}

impl Scene<'_, '_> {
    pub fn fault(&self, kind: FaultKind, issue: FieldError, reader: Option<usize>, is_sure: bool) -> Fault {
        Fault { kind, issue, line: None, group: self.group, reader, writers: None, is_sure }
    }

    pub fn data(&self) -> Map<String, Value> {
        self.bench.data(self.draft, self.group).unwrap_or_default()
    }

    /// The reader whose condition or operation has this place in it.
    pub fn reader_at(&self, place: &FieldPath) -> Option<usize> {
        let holds = |it: &Reader| place.starts_with(it.operation.map_or(&it.place, |(_, operation)| &operation.path));
        self.bench.readers.iter().position(holds)
    }

    fn of_failure(&self, failure: Failure) -> Fault {
        let issue = match failure {
            Failure::InClass(issue, _) => *issue,
            Failure::InCluster(issue) | Failure::Limit(issue, _) | Failure::NoTemplate(issue) => {
                return self.fault(FaultKind::Other, *issue, None, false);
            }
        };
        let Some(at) = self.reader_at(&issue.path) else { return self.fault(FaultKind::Other, issue, None, true) };
        let (reader, data) = (&self.bench.readers[at], self.data());
        if issue.path != reader.place {
            let parents = self.bench.readers[..at].iter().filter(|it| it.writes_above(reader));
            let is_sure = !parents.flat_map(|it| &it.outline.uses).any(|used| self.parses_invented(used, &data));
            return self.fault(FaultKind::Pointer, issue, Some(at), is_sure);
        }
        let line = self.bench.probe(reader, &data).and_then(|probe| probe.output.err()).map(|error| error.line);
        let mut earlier = reader.outline.uses.iter().filter(|used| line.is_none_or(|line| used.line <= line));
        let is_meant = line.is_some_and(|line| reader.outline.failing_lines.contains(&line));
        let is_sure = if is_meant {
            reader.outline.uses.is_empty() && self.bench.condition_of(reader).is_none()
        } else {
            !earlier.any(|used| self.parses_invented(used, &data))
        };
        Fault { line, ..self.fault(FaultKind::Value, issue, Some(at), is_sure) }
    }

    /// The texts and numbers that we made up, in what the template reads here.
    pub fn invented<'d>(&self, used: &Use, data: &'d Map<String, Value>) -> Vec<&'d Value> {
        let name = used.path[0].name().unwrap_or_default();
        let Some((variable, whole)) = self.bench.mould.variables.get(name).zip(data.get(name)) else {
            return Vec::new();
        };
        let mut names = used.path[1..].iter().map_while(|key| key.name());
        names.try_fold(whole, |value, name| value.get(name)).map(|it| variable.invented(it)).unwrap_or_default()
    }

    fn parses_invented(&self, used: &Use, data: &Map<String, Value>) -> bool {
        let may_lack_form = |text: &str| match used.handling {
            Handling::Plain | Handling::Computed => false,
            Handling::Parsed => true,
            Handling::Version => KubernetesVersion::parse_tolerant(text).is_none(),
        };
        self.invented(used, data).into_iter().filter_map(Value::as_str).any(may_lack_form)
    }

    fn blanks(&self, object: &Desired) -> Vec<Fault> {
        let has_blank =
            |value: &Value| leaves(value).iter().any(|it| it.as_str().is_some_and(|it| it.contains(NO_VALUE)));
        let mut faults = Vec::new();
        for write in object.trace.writes.iter().filter(|write| has_blank(&write.value) && has_blank(&object.value)) {
            let Some(at) = self.reader_at(&write.operation.path) else { continue };
            let (reader, data) = (&self.bench.readers[at], self.data());
            for (site, line) in self.bench.probe(reader, &data).map(|probe| probe.route.blanks).unwrap_or_default() {
                let printed = reader.outline.prints.get(&site).into_iter().flatten();
                let printed: Vec<_> = printed.map(|at| &reader.outline.uses[*at]).collect();
                // What no schema declares has a finding of its own.
                if printed.iter().any(|used| super::declared::is_undeclared(self.bench, reader, used)) {
                    continue;
                }
                let what = printed.first().map(|used| format!(" for `{}`", super::declared::path_of(used)));
                let message = format!("patch {:?} prints {NO_VALUE}{}", reader.patch.name, what.unwrap_or_default());
                let is_variable = printed.first().is_some_and(|used| Place::of(&self.bench.mould, &used.path).is_ok());
                let help = match is_variable {
                    true => "give it a default, require it, or guard it with `if` or enabledIf",
                    false => {
                        "guard it with `if`: a template sees only its own owner's builtins, and an empty one is absent"
                    }
                };
                let issue = FieldError::new(&NO_VALUE_PRINTED, reader.place.clone(), message).help(help);
                let is_sure = !printed.iter().any(|used| self.parses_invented(used, &data));
                faults.push(Fault { line: Some(line), ..self.fault(FaultKind::Blank, issue, Some(at), is_sure) });
            }
        }
        faults
    }
}
