//! Whether a Machine has the configuration that a provider's control plane asks for.

use capi_check_go::budget::parse_json;
use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::assessment::{Comparison, explain};
use super::machine::Machine;
use super::machine_parts::MachineParts;
use crate::base::json::Json;
use crate::load::diff::{self, Difference};
use crate::load::installation::ProviderRelease;
use crate::load::owners::planes::{Compared, Decoded, PlaneRules, Record, Side};
use crate::load::owners::{DesiredOwner, MachineOwner};
use crate::report::codes::input::RELEASE_UNKNOWN;
use crate::report::codes::rollout::{CONFIGURATION_CHANGED, PROVIDER_DECIDES};
use crate::report::{Code, Reason};

/// What a Machine was made from.
pub(super) struct Made<'a> {
    pub machine: &'a Machine,
    pub version: String,
    pub parts: MachineParts,
    /// The owner that it is taken to be up to date with, when it is only assumed.
    pub stands_for: Option<&'a MachineOwner>,
}

/// One version of a control plane, as one release of its provider compares it.
pub(super) struct Lens<'a> {
    pub target: &'a DesiredOwner,
    pub rules: &'static PlaneRules,
    pub release: ProviderRelease,
    pub owner: &'a MachineOwner,
    pub endpoint: &'a str,
}

impl Lens<'_> {
    pub fn check(&self, made: &Made, comparison: &mut Comparison) {
        if let Some(before) = made.stands_for {
            return self.check_assumed(before, comparison);
        }
        for part in self.rules.compared {
            match self.record(part, made) {
                Ok(Some(had)) => self.compare(part, &had, comparison),
                Ok(None) => {}
                Err(reason) => comparison.outdated.push(*reason),
            }
        }
        // Without its bootstrap object we can still show what the edit is.
        if let Some(before) = self.target.before.as_ref().filter(|_| made.parts.configuration.is_none())
            && made.machine.spec.configuration().is_some()
            && comparison.outdated.is_empty()
        {
            let mut edit = Comparison::default();
            self.check_assumed(before, &mut edit);
            comparison.doubts.extend(edit.outdated);
        }
    }

    /// Manifests do not say which release made a Machine, and so which of two records it has.
    fn check_assumed(&self, before: &MachineOwner, comparison: &mut Comparison) {
        let annotated_since = self.rules.compared.iter().find_map(|part| match part.with {
            Record::ConfigUnless { since, .. } => Some(since),
            Record::Config | Record::Annotation(_) => None,
        });
        let compare = |is_annotated: bool| {
            let mut found = Comparison::default();
            let applies = |part: &&Compared| match part.with {
                Record::Config => true,
                Record::Annotation(_) => is_annotated,
                Record::ConfigUnless { .. } => !is_annotated,
            };
            for part in self.rules.compared.iter().filter(applies) {
                self.compare(part, &self.read(part, before), &mut found);
            }
            found
        };
        let mut found = compare(annotated_since.is_none_or(|since| self.release >= since));
        if let Some(since) = annotated_since.filter(|since| self.release >= *since) {
            let mut older = compare(false);
            if found.outdated.is_empty() != older.outdated.is_empty() {
                let message =
                    format!("it hinges on whether a release before {since} made it; plan against the cluster");
                found.outdated.append(&mut older.outdated);
                found.cast_doubt(Reason::new(&RELEASE_UNKNOWN, message));
            }
        }
        comparison.outdated.extend(found.outdated);
        comparison.doubts.extend(found.doubts);
    }

    /// `None` when the Machine has no such record, which counts as a match.
    fn record(&self, part: &Compared, made: &Made) -> Result<Option<Decoded>, Box<Reason>> {
        let config = made.parts.configuration.as_ref();
        let side = self.side(Some(config.map_or(&Value::Null, |it| it.annotations())));
        match part.with {
            Record::ConfigUnless { annotation, .. } if made.machine.annotation(annotation).is_some() => Ok(None),
            Record::Config | Record::ConfigUnless { .. } => Ok(config.map(|it| part.read(&it.value["spec"], &side))),
            Record::Annotation(key) => match made.machine.annotation(key).map(parse_json::<Value>) {
                None => Ok(None),
                Some(Ok(recorded @ (Value::Object(_) | Value::Null))) => Ok(Some(part.read(&recorded, &side))),
                Some(_) => {
                    Err(Reason::new(&CONFIGURATION_CHANGED, format!("its annotation {key} cannot be decoded")).into())
                }
            },
        }
    }

    fn compare(&self, part: &Compared, had: &Decoded, comparison: &mut Comparison) {
        let wanted = self.read(part, self.owner);
        let mut differences = diff::between(&had.known, &wanted.known);

        // One that is stored has got past the webhook. Of a new one we cannot tell.
        let empties = wanted.empties.iter().filter(|path| !had.empties.contains(path));
        let before = self.target.before.as_ref().map(|before| before.resource.value.at(part.at));
        let (stored, new): (Vec<_>, Vec<_>) = empties
            .filter(|path| path.get(&had.known).is_none())
            .filter_map(|path| Some(Difference::new(path.clone(), &Value::Null, path.get(self.written(part))?)))
            .partition(|it| before.and_then(|before| it.path.get(before)) == it.to.as_ref());
        differences.extend(stored);
        comparison.outdated.extend(self.reason(&CONFIGURATION_CHANGED, "its configuration changes", part, differences));
        if self.rules.keeps_empties {
            let message = "no Machine records an empty list or map, so this may replace them for ever; leave it out";
            comparison.doubts.extend(self.reason(&PROVIDER_DECIDES, message, part, new));
        }

        // An edit of such fields is told for the whole owner.
        let is_drift = |before: &MachineOwner| diff::equal(&self.read(part, before).unknown, &wanted.unknown);
        let unknown = diff::between(&had.unknown, &wanted.unknown);
        if !unknown.is_empty() && self.target.before.as_ref().is_some_and(is_drift) {
            let message = "it differs in fields that our table of the provider lacks";
            comparison.doubts.extend(self.reason(&PROVIDER_DECIDES, message, part, unknown));
        }
    }

    fn reason(&self, code: &Code, message: &str, part: &Compared, differences: Vec<Difference>) -> Option<Reason> {
        let within = FieldPath::of(part.at);
        let change = |it: Difference| {
            explain(&self.owner.resource, &FieldPath::root(), Difference { path: within.join(&it.path), ..it })
        };
        let changes: Vec<_> = differences.into_iter().map(change).collect();
        (!changes.is_empty()).then(|| Reason { changes: changes.into(), ..Reason::new(code, message) })
    }

    fn written(&self, part: &Compared) -> &Value {
        self.owner.resource.value.at(part.at)
    }

    fn read(&self, part: &Compared, owner: &MachineOwner) -> Decoded {
        part.read(owner.resource.value.at(part.at), &self.side(None))
    }

    fn side<'s>(&'s self, recorded: Option<&'s Value>) -> Side<'s> {
        Side { release: self.release, owner: &self.owner.resource.value, endpoint: self.endpoint, recorded }
    }
}
