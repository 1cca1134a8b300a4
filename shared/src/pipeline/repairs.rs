//! Manifests of the base that the API server refuses, and that the change repairs. What was never stored is not what
//! the Machines were made from, so the base is read with the repair in it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Lookup, put_all};
use rayon::prelude::*;
use serde_json::Value;

use super::admit;
use super::alternatives::doubt_where_different;
use super::fleet::{Fleet, Judged};
use super::load::{Files, Management, ManifestSet};
use crate::admit::apply::{ApiServer, Mode};
use crate::base::error::Error;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::request::Inputs;
use crate::load::state::State;
use crate::report::codes::scope::BASE_INVALID;
use crate::report::codes::variables::UNKNOWN_FIELD;
use crate::report::{Action, Advice, Finding, Reason};

/// A version that is not served hides the faults of the schema, and those hide the webhook's.
const MOST_ROUNDS: usize = 3;

pub(super) struct Repairs(Vec<Repair>);

struct Repair {
    /// The manifest of the base, with the change's value at each refused place.
    mended: Arc<Object>,
    /// The same with only its spelling mended, if the change gives other values too.
    respelled: Option<Arc<Object>>,
    warnings: Vec<Finding>,
}

impl Repairs {
    pub fn find(files: &Files, management: &Management) -> Self {
        let Some(base) = &files.base else { return Self(Vec::new()) };
        let edited = |new: &Arc<Object>| {
            let old = base.indexed.counterpart(new).filter(|old| old.group_kind().is_cluster_api())?;
            let differs = old.spec_json() != new.spec_json() || old.api_version() != new.api_version();
            differs.then(|| (old.clone(), new.clone()))
        };
        let pairs: Vec<_> = files.new.indexed.all().par_iter().filter_map(edited).collect();
        let server = management.server(&management.objects, &base.indexed);
        Self(pairs.par_iter().filter_map(|(old, new)| Repair::between(&server, old, new)).collect())
    }

    /// Says whether there was anything to mend.
    pub fn mend(&self, files: &mut Files) -> bool {
        replace_in_base(files, self.0.iter().map(|repair| repair.mended.clone()));
        !self.0.is_empty()
    }

    /// What ran in the place of a refused value is not known. Makes each Machine unknown that goes if it is another.
    pub fn weigh(&self, planned: &Fleet, inputs: &Inputs, judged: &mut [Judged]) -> Result<(), Error> {
        if self.0.iter().all(|repair| repair.respelled.is_none()) {
            return Ok(());
        }
        let Fleet { question, options, .. } = *planned;
        let mut files = Files::load(question, inputs, options);
        replace_in_base(&mut files, self.0.iter().map(|it| it.respelled.as_ref().unwrap_or(&it.mended).clone()));
        admit::anew(question, &files, inputs, options, None, |admitted| {
            Self::doubt_by(&Fleet::new(question, admitted, &[], options), judged);
        })
    }

    fn doubt_by(respelled: &Fleet, judged: &mut [Judged]) {
        let message = "the base has a value that was never stored, and nothing shows which one runs";
        let doubt = Reason::new(&BASE_INVALID, format!("{message}; {}", Advice::SupplyState));
        judged.par_iter_mut().for_each(|Judged { key, outcome, .. }| {
            let mut other = respelled.check(key).outcome;
            // The refused value may be the time of a rollout, which the mended base has scheduled already.
            if outcome.machines.iter().all(|machine| machine.scheduled_for.is_none()) {
                for machine in &mut other.machines {
                    machine.action = machine.scheduled_for.take().map_or(machine.action, |_| Action::Replace);
                }
            }
            doubt_where_different(outcome, other, &doubt);
        });
    }

    pub fn into_warnings(self) -> impl Iterator<Item = Finding> {
        self.0.into_iter().flat_map(|repair| repair.warnings)
    }
}

fn replace_in_base(files: &mut Files, objects: impl Iterator<Item = Arc<Object>>) {
    let objects = State::new(objects);
    let Some(ManifestSet { written, indexed }) = files.base.as_mut().filter(|_| !objects.all().is_empty()) else {
        return;
    };
    for object in written.iter_mut() {
        let is_the_one_that_counts = indexed.counterpart(object).is_some_and(|it| Arc::ptr_eq(it, object));
        if let Some(mended) = objects.counterpart(object).filter(|_| is_the_one_that_counts) {
            *object = mended.clone();
        }
    }
    *indexed = State::new(written.iter().cloned());
}

impl Repair {
    fn between(server: &ApiServer, old: &Arc<Object>, new: &Object) -> Option<Self> {
        let written = old.parse_intent();
        let mut faults = errors(server, &written);
        if faults.is_empty() {
            return None;
        }
        let wanted = new.parse_intent();
        let (mut mended, mut respelled, mut warnings) = (written.clone(), written.clone(), Vec::new());
        let (written, wanted) = (Lookup::new(&written), Lookup::new(&wanted));
        for _ in 0..MOST_ROUNDS {
            let so_far = Lookup::new(&mended);
            faults.retain(|fault| so_far.get(&fault.path) != wanted.get(&fault.path));
            let strays: HashSet<_> = faults.iter().filter(|it| it.code == &UNKNOWN_FIELD).map(|it| &it.path).collect();
            let mut by_parent: HashMap<_, Vec<_>> = HashMap::new();
            strays.iter().for_each(|stray| by_parent.entry(stray.parent()).or_default().extend(written.get(stray)));
            let (mut edits, mut spellings) = (Vec::new(), Vec::new());
            for fault in &faults {
                // The change may be in another API version, which has the field that this one lacks.
                let value = wanted.get(&fault.path).filter(|_| !strays.contains(&fault.path));
                let beside = by_parent.get(&fault.path.parent()).filter(|_| written.get(&fault.path).is_none());
                let is_spelling = strays.contains(&fault.path)
                    || value.zip(beside).is_some_and(|(value, beside)| was_meant(beside, value));
                edits.push((&fault.path, value.cloned()));
                if is_spelling {
                    spellings.push((&fault.path, value.cloned()));
                }
                warnings.push(warning(old, fault, is_spelling));
            }
            put_all(&mut mended, edits);
            put_all(&mut respelled, spellings);
            if faults.is_empty() {
                break;
            }
            faults = errors(server, &mended);
        }
        let respelled = (respelled != mended).then(|| old.rewritten(&respelled));
        (!warnings.is_empty()).then(|| Self { mended: old.rewritten(&mended), respelled, warnings })
    }
}

fn errors(server: &ApiServer, manifest: &Value) -> Vec<FieldError> {
    let mut issues = server.write(manifest, None, &Mode::ClientSide).issues;
    issues.retain(FieldError::is_error);
    issues
}

/// Whether a field is lacking only because one of the `strays` beside it has its value, as `apiVersion` has that of
/// `apiGroup`. A value of the wrong type is no such slip: the edit that broke it may have changed it too.
fn was_meant(strays: &[&Value], value: &Value) -> bool {
    let has_it = |old: &Value| {
        old == value || old.as_str().and_then(|text| text.split_once('/')).is_some_and(|(group, _)| value == group)
    };
    strays.iter().copied().any(has_it)
}

fn warning(old: &Object, fault: &FieldError, is_spelling: bool) -> Finding {
    let message = format!("the base is invalid, and this object of it was never stored: {}", fault.message);
    let help = format!("edits that waited behind this fault roll out now; to see them, {}", Advice::SupplyState);
    let finding = FieldError::new(&BASE_INVALID, fault.path.clone(), message).help(help).on(old);
    // No other plan can stand for a count that is not known, and no upgrade is admitted from what is no version.
    let is_open =
        ["replicas", "version"].iter().any(|it| fault.path.steps().last() == FieldPath::of(it).steps().last());
    Finding { preexisting: true, blind_spot: is_open && !is_spelling, ..finding }
}
