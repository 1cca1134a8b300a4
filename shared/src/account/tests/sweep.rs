//! Edits and removes each field of each manifest in turn. Every such edit must leave a trace in the report.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::hosted;
use crate::account::edit::names;
use crate::base::json::Json;
use crate::report::{Report, Update, UpdateAction};
use crate::testing::{NOW, Objects, fleet};
use crate::{Inputs, Manifests, Options};

const SEED: u64 = 12;

/// The edits that may show only in the report's diff, and why. Each is the end of a path without its indexes, in which
/// a final `*` is a field and all below it. After `-`, only its removal is meant.
#[rustfmt::skip]
const HARMLESS: &[(&str, &str)] = &[
    ("status*", "an apply never writes it"),
    ("metadata.labels* -metadata.annotations annotations.edited -machineTemplate.metadata -machineDeployments.metadata \
        taints* deletion* dns*", "it is changed in place"),
    ("/paused /defer-upgrade /hold-upgrade-sequence", "only the key counts"),
    ("strategy* /upgrade-concurrency", "it sets the pace of a rollout, and none is due"),
    ("-rollout -rollout.after -rollout.before -rolloutAfter -rolloutBefore -certificatesExpiryDays -checks",
        "it takes a cause of replacements away"),
    ("unhealthyNodeConditions.timeoutSeconds", "no Node has that condition"),
    ("-topology.controlPlane -controlPlane.replicas -machineDeployments.replicas \
        node-group-min-size node-group-max-size", "the size stays as it is"),
    ("-spec.selector -spec.selector.matchLabels*", "the wider selector has the same Machines"),
    ("Ref.apiVersion .ref.apiVersion template.spec.clusterName -format -imagePullPolicy", "no Machine is compared on it"),
    ("patches.name variables.required openAPIV3Schema.default openAPIV3Schema.minimum openAPIV3Schema.maximum \
        openAPIV3Schema.required -openAPIV3Schema.pattern openAPIV3Schema.properties*",
        "the Cluster keeps its stored value or has none, and the class still admits that"),
    ("valueFrom.template enabledIf topology.variables.value -machineDeploymentClass.names",
        "the drawn edit leaves each patch's output as it was"),
];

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
    let mut trials = trials(&scenes);
    // Our own fixtures have each field both edited and removed. Here one of the two is drawn, for the sake of time.
    let mut random = fastrand::Rng::with_seed(SEED);
    random.shuffle(&mut trials);
    let mut tried = BTreeSet::new();
    trials.retain(|it| !it.is_harmless() && tried.insert((&it.scene.name, it.object, it.path.clone())));
    assert!(trials.len() > 200, "only {} edits were tried", trials.len());
    assert_eq!(without_a_trace(&trials, |_| ()), [""; 0]);
}

#[test]
fn a_report_that_keeps_quiet_is_caught() {
    let single = hosted().set("KubeadmControlPlane/", "spec.replicas", json!(1));
    let single = single.set("AWSCluster/", "spec.partition", json!("aws"));
    let scenes = [Scene::own("single", single, None)];
    let mut trials = trials(&scenes);
    trials.retain(|trial| ["spec.replicas", "spec.partition"].contains(&&*trial.path.to_string()));
    assert_eq!(without_a_trace(&trials, |_| ()), [""; 0]);

    let without_notes = without_a_trace(&trials, |report| report.findings.retain(|it| it.code != "edit-not-stored"));
    assert!(without_notes.contains(&"single: KubeadmControlPlane spec.replicas removed".into()), "{without_notes:?}");
    let only_the_diff = without_a_trace(&trials, |report| report.machines.clear());
    assert!(only_the_diff.contains(&"single: AWSCluster spec.partition edited".into()), "{only_the_diff:?}");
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
    // Without a Cluster, no edit could reach a Machine.
    scenes.retain(|scene| scene.manifests.objects().iter().any(|it| it.kind() == "Cluster"));
    scenes
}

/// For each field of each kind, one manifest that has it is taken, and the field is both edited and removed there.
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
        // The smallest scene is the quickest to plan, and most fields then share a few scenes.
        let (scene, object, path) =
            places.into_iter().min_by_key(|(scene, ..)| scene.manifests.objects().len()).unwrap();
        let value = edited(path.get(scene.manifests.objects()[object].value()).unwrap(), &mut random);
        trials.push(Trial { scene, object, path: path.clone(), value: None });
        trials.extend(value.map(|value| Trial { scene, object, path, value: Some(value) }));
    }
    // What has no name or kind is no manifest, and is the reader's to refuse.
    trials.retain(|trial| trial.value.is_some() || !trial.edits_identity());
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
    let unedited = |(name, scene): (_, &Scene)| (name, Said::in_report(&scene.plan(scene.manifests.clone()).unwrap()));
    let unedited: BTreeMap<_, _> = scenes.into_par_iter().map(unedited).collect();
    let is_missed = |trial: &&Trial| {
        let (manifests, quiet) = (&trial.scene.manifests, &unedited[&trial.scene.name]);
        let mut object = trial.original().clone();
        trial.path.put(&mut object, trial.value.clone());
        let others = manifests.objects().iter().enumerate().filter(|(index, _)| *index != trial.object);
        let others: Manifests = others.map(|(_, other)| Arc::clone(other)).collect();
        let files = [others, Objects(vec![object]).manifests()].into_iter().collect();
        // Only an object that cannot be told from another may have the whole request refused.
        let Ok(mut report) = trial.scene.plan(files) else { return !trial.edits_identity() };
        let mut reasons = report.machines.iter().flat_map(|machine| &machine.reasons);
        assert!(!reasons.any(|it| it.message.contains("does not know")), "{trial}: our tables have this field");
        censor(&mut report);
        let is_made = |update: &Update| update.action == UpdateAction::Create && update.cluster.is_none();
        let is_another_object = trial.edits_identity() && report.updates.iter().any(is_made);
        !is_another_object && !Said::in_report(&report).goes_beyond(quiet)
    };
    trials.par_iter().filter(|trial| !trial.is_harmless()).filter(is_missed).map(Trial::to_string).collect()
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
        let names: Vec<_> = names(&self.path).into_iter().filter(|name| !name.is_empty()).collect();
        let path = format!(".{}", names.join("."));
        let fits = |listed: &str| match listed.strip_suffix('*') {
            Some(field) => format!("{path}.").contains(&format!(".{field}.")),
            None => path.ends_with(listed),
        };
        let mut listed = HARMLESS.iter().flat_map(|(fields, _)| fields.split_whitespace());
        listed.any(|it| it.strip_prefix('-').map_or_else(|| fits(it), |field| self.value.is_none() && fits(field)))
    }

    /// Such an edit makes another object, or none.
    fn edits_identity(&self) -> bool {
        ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
            .iter()
            .any(|it| FieldPath::of(it).starts_with(&self.path))
    }
}

/// What a report says beyond its plain diff, which lists any stored edit whether or not it was understood.
struct Said {
    /// Each Machine with a reason, its action and that reason's code.
    reasons: BTreeSet<(String, String, String)>,
    created: usize,
    findings: BTreeSet<String>,
}

impl Said {
    fn in_report(report: &Report) -> Self {
        let reasons = report.machines.iter().flat_map(|machine| {
            machine.reasons.iter().map(|it| (machine.name.clone(), format!("{:?}", machine.action), it.code.clone()))
        });
        let findings = report.findings.iter().map(|finding| finding.message.clone());
        Self { reasons: reasons.collect(), created: report.summary.create, findings: findings.collect() }
    }

    fn goes_beyond(&self, quiet: &Self) -> bool {
        self.reasons != quiet.reasons || self.created != quiet.created || !self.findings.is_subset(&quiet.findings)
    }
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let verb = if self.value.is_some() { "edited" } else { "removed" };
        write!(f, "{}: {} {} {verb}", self.scene.name, self.original().str_at("kind"), self.path)
    }
}
