//! Edits and removes each field of each manifest in turn. Every such edit must leave a trace in the report.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step, item_name};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::hosted;
use crate::base::json::Json;
use crate::report::{Report, Severity, UpdateAction};
use crate::testing::{NOW, Objects, fleet};
use crate::{Inputs, Manifests, Options};

const SEED: u64 = 12;

/// The fields whose edits may leave no trace, each with the reason.
const HARMLESS: [(&str, &str); 1] = [("status", "an apply never writes it")];

/// Manifests, and what ran before they were edited.
struct Scene {
    name: String,
    manifests: Manifests,
    /// Without one, the unedited manifests are the base.
    state: Option<Manifests>,
    release: String,
    now: String,
}

struct Trial<'s> {
    scene: &'s Scene,
    /// The index of the manifest.
    object: usize,
    path: FieldPath,
    /// `None` removes the field.
    value: Option<Value>,
}

#[test]
fn every_edit_of_our_own_fixtures_leaves_a_trace() {
    let scenes = own_scenes();
    let trials = trials(&scenes);
    assert!(trials.len() > 300, "only {} edits were tried", trials.len());
    assert_eq!(without_a_trace(&trials, |_| ()), [""; 0]);
}

#[test]
fn every_edit_of_the_recorded_manifests_leaves_a_trace() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/conformance");
    if !folder.is_dir() {
        // The harness hides what `eprintln!` writes in a test that passes.
        return writeln!(std::io::stderr(), "SKIPPED: no recorded manifest was edited, for want of {folder:?}")
            .unwrap();
    }
    let scenes = recorded_scenes(&folder);
    let trials = trials(&scenes);
    assert!(trials.len() > 400, "only {} edits were tried", trials.len());
    assert_eq!(without_a_trace(&trials, |_| ()), [""; 0]);
}

#[test]
fn a_report_that_keeps_quiet_is_caught() {
    let single = hosted().set("KubeadmControlPlane/", "spec.replicas", json!(1));
    let scenes = [Scene::own("single", single, None)];
    let mut trials = trials(&scenes);
    trials.retain(|trial| ["spec.replicas", "spec.region"].contains(&&*trial.path.to_string()));
    assert_eq!(without_a_trace(&trials, |_| ()), [""; 0]);

    let without_notes = without_a_trace(&trials, |report| report.findings.retain(|it| it.code != "edit-not-stored"));
    assert!(without_notes.contains(&"single: KubeadmControlPlane spec.replicas removed".into()), "{without_notes:?}");
    let without_edits = without_a_trace(&trials, |report| {
        report.updates.clear();
        report.machines.clear();
    });
    assert!(without_edits.contains(&"single: AWSCluster spec.region edited".into()), "{without_edits:?}");
}

fn own_scenes() -> Vec<Scene> {
    let pool = Objects::parse(include_str!("../../../codes/scenes/pool.yaml"));
    let legacy = Objects::parse(include_str!("../../../codes/scenes/legacy.yaml"));
    vec![
        Scene::own("plain", hosted(), None),
        Scene::own("plain, running", hosted().without("Secret/"), Some(hosted().running().manifests())),
        Scene::own("fleet", fleet(), None),
        Scene::own("pool", pool, None),
        Scene { release: "v1.10".into(), ..Scene::own("legacy", legacy, None) },
    ]
}

/// Most recordings differ in one document, so each is read once, and in one namespace.
fn recorded_scenes(folder: &Path) -> Vec<Scene> {
    let inside = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<_> = ["plan", "story"].iter().flat_map(|it| inside(folder.join(it))).flat_map(inside).collect();
    cases.sort();
    let (mut documents, mut scenes) = (HashMap::new(), Vec::new());
    for case in cases {
        let read = |file: &str| fs::read_to_string(case.join(file)).unwrap_or_default();
        let observed: Value = serde_json::from_str(&read("observed.json")).unwrap();
        let namespace = format!("namespace: {}\n", case.file_name().unwrap().display());
        // A refused change is no base.
        let files = if observed["admitted"] == true { &["base.yaml", "change.yaml"][..] } else { &["base.yaml"] };
        for file in files {
            let text = read(file).replace(&namespace, "namespace: recorded\n");
            let parse = |text: &String| Manifests::read("recorded.yaml", text.clone().into());
            let document = |text: &str| documents.entry(text.to_owned()).or_insert_with_key(parse).clone();
            let manifests: Manifests = text.split("\n---\n").map(document).collect();
            // Paths are told in the API version that is stored, so it has to be that of the manifests.
            let is_v1beta1 = manifests.objects().iter().any(|it| it.api_version() == "cluster.x-k8s.io/v1beta1");
            let release = if is_v1beta1 { "v1.10.2" } else { observed.str_at("release") };
            let name = case.strip_prefix(folder).unwrap().join(file).display().to_string();
            scenes.push(Scene {
                name,
                manifests,
                state: None,
                release: release.into(),
                now: observed.str_at("at").into(),
            });
        }
    }
    scenes
}

/// For each field of each kind, one manifest that has it is drawn, and the field is both edited and removed there.
fn trials(scenes: &[Scene]) -> Vec<Trial<'_>> {
    let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for scene in scenes {
        for (index, object) in
            scene.manifests.objects().iter().enumerate().filter(|(_, it)| seen.insert(Arc::as_ptr(it)))
        {
            for path in fields_of(object.value(), &FieldPath::root()) {
                let named = path.steps().iter().filter(|step| !matches!(step, Step::Index(_))).cloned();
                let field = (object.kind(), FieldPath::from_iter(named));
                places.entry((field, scene.state.is_some())).or_default().push((scene, index, path));
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut trials = Vec::new();
    for places in places.into_values() {
        let (scene, object, path) = random.choice(places).unwrap();
        let value = edited(path.get(scene.manifests.objects()[object].value()).unwrap(), &mut random);
        trials.push(Trial { scene, object, path: path.clone(), value: None });
        trials.extend(value.map(|value| Trial { scene, object, path, value: Some(value) }));
    }
    trials
}

fn fields_of(value: &Value, path: &FieldPath) -> Vec<FieldPath> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (path.field(name), child)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, child)| (path.index(index), child)).collect(),
        _ => Vec::new(),
    };
    let set = children.into_iter().filter(|(_, child)| !child.is_null());
    set.flat_map(|(path, child)| fields_of(child, &path).into_iter().chain([path])).collect()
}

/// Another value of the same sort, so that most edits are admitted. A map or a list is edited through its parts.
fn edited(value: &Value, random: &mut fastrand::Rng) -> Option<Value> {
    match value {
        Value::Bool(flag) => Some(json!(!flag)),
        Value::Number(number) => Some(json!(number.as_i64()? + 2 * random.i64(1..3))),
        Value::String(text) => Some(match text.rfind(|it: char| it.is_ascii_digit()) {
            Some(at) => {
                let digit = (text.as_bytes()[at] - b'0' + random.u8(1..4)) % 10;
                json!(format!("{}{digit}{}", &text[..at], &text[at + 1..]))
            }
            None => json!(format!("{text}{}", random.lowercase())),
        }),
        _ => None,
    }
}

/// `censor` stands for a fault that keeps something out of the report.
fn without_a_trace(trials: &[Trial], censor: impl Fn(&mut Report) + Sync) -> Vec<String> {
    let scenes: BTreeMap<_, _> = trials.iter().map(|trial| (&trial.scene.name, trial.scene)).collect();
    let unedited = |(name, scene): (_, &Scene)| (name, scene.plan(scene.manifests.clone()).unwrap());
    let unedited: BTreeMap<_, _> = scenes.into_par_iter().map(unedited).collect();
    let is_missed = |trial: &&Trial| {
        let (manifests, quiet) = (&trial.scene.manifests, &unedited[&trial.scene.name]);
        let mut object = trial.original().clone();
        trial.path.put(&mut object, trial.value.clone());
        let others = manifests.objects().iter().enumerate().filter(|(index, _)| *index != trial.object);
        let others: Manifests = others.map(|(_, other)| Arc::clone(other)).collect();
        let files = [others, Objects(vec![object.clone()]).manifests()].into_iter().collect();
        // A refusal of the whole request is as loud as can be.
        let Ok(mut report) = trial.scene.plan(files) else { return false };
        let mut reasons = report.machines.iter().flat_map(|machine| &machine.reasons);
        assert!(!reasons.any(|it| it.message.contains("does not know")), "{trial}: our tables have this field");
        censor(&mut report);
        report.findings.retain(|finding| !quiet.findings.contains(finding));
        report.updates.retain(|update| !quiet.updates.contains(update));
        !trial.is_harmless() && !trial.is_named_in(&report, &object)
    };
    trials.par_iter().filter(is_missed).map(Trial::to_string).collect()
}

impl Scene {
    fn own(name: &str, manifests: Objects, state: Option<Manifests>) -> Self {
        Self { name: name.into(), manifests: manifests.manifests(), state, release: "v1.13".into(), now: NOW.into() }
    }

    fn plan(&self, files: Manifests) -> Result<Report, crate::Error> {
        let mut inputs = Inputs::at(self.now.parse().unwrap());
        inputs.files = files;
        match &self.state {
            Some(state) => inputs.state = state.clone(),
            None => inputs.base = Some(self.manifests.clone()),
        }
        crate::plan(&inputs, &Options { capi_version: Some(self.release.clone()), ..Options::default() })
    }
}

impl Trial<'_> {
    fn original(&self) -> &Value {
        self.scene.manifests.objects()[self.object].value()
    }

    fn is_harmless(&self) -> bool {
        HARMLESS.iter().any(|(field, _)| self.path.starts_with(&FieldPath::of(field)))
    }

    fn is_named_in(&self, report: &Report, edited: &Value) -> bool {
        let (kind, name) = (edited.str_at("kind"), edited.str_at("metadata.name"));
        let is_it = |object: &crate::report::ObjectRef| (&*object.kind, &*object.name) == (kind, name);
        let findings: Vec<_> = report.findings.iter().filter(|it| it.object.as_ref().is_none_or(is_it)).collect();
        let updates: Vec<_> = report.updates.iter().filter(|it| it.cluster.is_none() && is_it(&it.object)).collect();
        let mut reasons = report.machines.iter().flat_map(|machine| &machine.reasons);

        // Such an edit makes another object, or none.
        let identity = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];
        if identity.iter().any(|field| FieldPath::of(field).starts_with(&self.path)) {
            let is_written = format!("{kind} {name} is written");
            return !findings.is_empty()
                || !updates.is_empty()
                || reasons.any(|it| it.message.starts_with(&is_written));
        }
        // A finding never points into a Secret.
        if kind == "Secret" && findings.iter().any(|finding| finding.object.is_some()) {
            return true;
        }
        let is_refused = updates.iter().any(|update| update.action == UpdateAction::Refused);
        let spellings = self.spellings(edited);
        // A refusal may blame the field that the edited one no longer agrees with.
        let by_finding = findings.iter().filter(|it| it.object.is_some()).any(|finding| {
            (is_refused && finding.severity == Severity::Error)
                || finding.path.as_ref().is_some_and(|path| overlaps(path, &spellings))
        });
        let by_update = updates.iter().flat_map(|it| &it.changes).any(|change| overlaps(&change.path, &spellings));
        by_finding || by_update || reasons.any(|reason| reason.message.contains(&format!(" of {kind} {name}")))
    }

    /// Each way to write each step: a list's item goes by its index, or by its name before or after the edit.
    fn spellings(&self, edited: &Value) -> Vec<BTreeSet<String>> {
        let steps = self.path.steps();
        let spell = |at: usize| match &steps[at] {
            // That of a `{name, value}` pair is left out.
            Step::Field(name) if name == "value" => [".value".into(), String::new()].into(),
            Step::Field(name) | Step::Key(name) => [format!(".{name}"), format!("[{name}]")].into(),
            Step::Index(index) => {
                let item: FieldPath = steps[..=at].iter().cloned().collect();
                let names = [self.original(), edited].into_iter().filter_map(|it| item_name(item.get(it)?));
                names.map(String::from).chain([index.to_string()]).map(|name| format!("[{name}]")).collect()
            }
        };
        (0..steps.len()).map(spell).collect()
    }
}

/// Whether a path of the report leads to the edited field, or into it.
fn overlaps(path: &str, spellings: &[BTreeSet<String>]) -> bool {
    fn follows(rest: &str, spellings: &[BTreeSet<String>]) -> bool {
        match spellings.split_first() {
            _ if rest.is_empty() => true,
            None => rest.starts_with(['.', '[']),
            Some((step, later)) => step.iter().filter_map(|it| rest.strip_prefix(it)).any(|rest| follows(rest, later)),
        }
    }
    follows(&format!(".{path}"), spellings)
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let verb = if self.value.is_some() { "edited" } else { "removed" };
        write!(f, "{}: {} {} {verb}", self.scene.name, self.original().str_at("kind"), self.path)
    }
}
