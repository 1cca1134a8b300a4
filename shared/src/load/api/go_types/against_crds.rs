//! Holds the tables against Cluster API's real CRDs, which are not in this repository.
//!
//! The folder has one `RELEASE.json` for each release to compare, as `kubectl get crds -o json` prints it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use capi_check_schema::{Dialect, Node, Schema};
use serde_json::{Value, json};

use super::{StandIns, served_versions};
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::base::release::Release;

const FOLDER_VARIABLE: &str = "CAPI_CHECK_CRDS";
const PROVIDERS_GROUP: &str = "infrastructure.cluster.x-k8s.io";

#[test]
fn the_tables_say_what_the_crds_say() {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/conformance/crds");
    let folder = env::var_os(FOLDER_VARIABLE).map_or(beside, PathBuf::from);
    let Ok(files) = fs::read_dir(&folder) else {
        assert!(env::var_os(FOLDER_VARIABLE).is_none(), "{} cannot be read", folder.display());
        // Written past the harness, which hides what a passing test prints.
        let notice = format!("\nSKIPPED: the tables were not compared with CRDs. There is no {}\n", folder.display());
        return io::stderr().write_all(notice.as_bytes()).unwrap();
    };
    let mut comparison = Comparison::default();
    for path in files.map(|file| file.unwrap().path()) {
        let release: Release = path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
        let list: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        list.items_at("items").iter().for_each(|crd| comparison.crd(crd, release));
    }
    assert!(comparison.compared > 0, "{} has no CRD of Cluster API", folder.display());
    let line = |(difference, releases): (&String, &BTreeSet<_>)| format!("{difference} in {releases:?}\n");
    assert!(comparison.differences.is_empty(), "{}", comparison.differences.iter().map(line).collect::<String>());
}

#[derive(Default)]
struct Comparison {
    compared: usize,
    /// Each with the releases that have it.
    differences: BTreeMap<String, BTreeSet<String>>,
    /// By a pattern and rules, which of the probes they admit.
    verdicts: HashMap<String, Vec<bool>>,
}

impl Comparison {
    fn crd(&mut self, crd: &Value, release: Release) {
        let kind = Kind::new(crd.str_at("spec.group"), crd.str_at("spec.names.kind"));
        // The `Any…` kinds are the recordings' own.
        if kind.group == PROVIDERS_GROUP || kind.name.starts_with("Any") {
            return;
        }
        let versions: Vec<_> = crd.items_at("spec.versions").iter().filter(|it| it["served"] == true).collect();
        let names: Vec<_> = versions.iter().map(|version| version.str_at("name")).collect();
        let mut found = Vec::new();
        if served_versions(kind, release).as_ref() != Some(&names) {
            found.push(format!("{} is served as {names:?}", kind.name));
        }
        for (name, version) in names.into_iter().zip(versions) {
            let Some(ours) = StandIns::default().get(kind, name, release) else { continue };
            let mut theirs = Node::read(version.at("schema.openAPIV3Schema")).unwrap();
            theirs.properties.retain(|field, _| field == "spec");
            theirs.required.retain(|field| field != "metadata");
            self.node(&format!("{} {name} ", kind.name), ours.root(), &theirs, &mut found);
            self.compared += 1;
        }
        for difference in found {
            self.differences.entry(difference).or_default().insert(release.to_string());
        }
    }

    fn node(&mut self, path: &str, ours: &Node, theirs: &Node, found: &mut Vec<String>) {
        for (our, their) in keywords(ours).into_iter().zip(keywords(theirs)).filter(|(our, their)| our != their) {
            found.push(format!("{path}: we have {our}, and the CRD has {their}"));
        }
        if self.verdicts(ours) != self.verdicts(theirs) {
            found.push(format!("{path}: the CRD has the pattern {:?} and {:?}", theirs.pattern, theirs.rules));
        }
        for (name, our) in &ours.properties {
            if let Some(their) = theirs.properties.get(name) {
                self.node(&format!("{path}.{name}"), our, their, found);
            }
        }
        let element = |node: &'_ Node| node.items.as_deref().or(node.values()).cloned();
        if let (Some(our), Some(their)) = (element(ours), element(theirs)) {
            self.node(&format!("{path}[]"), &our, &their, found);
        }
    }

    /// We spell patterns and rules in our own way, so they are compared by what they admit.
    fn verdicts(&mut self, node: &Node) -> Vec<bool> {
        if node.pattern.is_none() && node.rules.is_empty() {
            return Vec::new();
        }
        let judge = || {
            let mut bare = without_bounds(node);
            (bare.pattern, bare.rules) = (node.pattern.clone(), node.rules.clone());
            let schema = Schema::new(object_with(bare), Dialect::Resource);
            let admits = |probe| schema.validate(&json!({ "field": probe }), None).is_empty();
            let verdicts: Vec<_> = probes().into_iter().map(admits).collect();
            assert!(verdicts.contains(&true), "no probe passes {:?} and {:?}", node.pattern, node.rules);
            verdicts
        };
        self.verdicts.entry(format!("{:?} {:?}", node.pattern, node.rules)).or_insert_with(judge).clone()
    }
}

fn keywords(node: &Node) -> [String; 12] {
    let required = BTreeSet::from_iter(&node.required);
    // These ask nothing: a least size of 0, one of 1 beside a required field, and `int64`.
    let least = |size: Option<i64>| size.unwrap_or(0);
    let format = node.format.as_deref().filter(|format| *format != "int64");
    let least_fields = least(node.min_properties).max(required.len() as i64);
    [
        format!("the type {:?}, {:?}", node.kind, format),
        format!("int-or-string {}, free-form {}", node.int_or_string, node.preserve_unknown_fields),
        format!("the fields {:?}", node.properties.keys()),
        format!("items {}, values {}", node.items.is_some(), node.values().is_some()),
        format!("required {required:?}"),
        format!("{least_fields} to {:?} fields", node.max_properties),
        format!("{} to {:?} items, unique {}", least(node.min_items), node.max_items, node.unique_items),
        format!("{} to {:?} characters", least(node.min_length), node.max_length),
        format!("the range {:?} to {:?}", node.minimum, node.maximum),
        format!("the members {:?}", BTreeSet::from_iter(node.allowed.iter().map(Value::to_string))),
        format!("the default {:?}, nullable {}", node.default, node.nullable),
        format!("merging as {:?} by {:?}, {:?}", node.list_type, node.list_map_keys, node.map_type),
    ]
}

/// Only the types, so that nothing but a pattern or a rule refuses a probe of the right type.
fn without_bounds(node: &Node) -> Node {
    let mut bare = Node::default();
    (bare.kind, bare.int_or_string) = (node.kind.clone(), node.int_or_string);
    bare.properties = node.properties.iter().map(|(name, field)| (name.clone(), without_bounds(field))).collect();
    bare.additional_properties = node.additional_properties.clone();
    bare.items = node.items.as_deref().map(|item| Box::new(without_bounds(item)));
    bare
}

fn object_with(field: Node) -> Node {
    let mut root = Node::read(&json!({"type": "object"})).unwrap();
    root.properties.insert("field".into(), field);
    root
}

/// Every short text of the characters that the patterns tell apart, and values on each side of each rule.
fn probes() -> Vec<Value> {
    let mut texts = vec![String::new()];
    for _ in 0..4 {
        let longer: Vec<_> =
            texts.iter().flat_map(|text| "eG1-_./+i".chars().map(move |c| format!("{text}{c}"))).collect();
        texts.splice(1.., longer);
    }
    let words = "[1-3] [1-] [13] 1-3 1.5e-3 1Ki 1k 1K 1n 1u 1m a.b/v1 a.b/c/d Ready Available HealthCheckSucceeded \
        OwnerRemediated ExternallyRemediated UpToDate Linux LinuxSwap LinuxRAID LinuxExtended LVM Fat32 NTFS Linux2 \
        0FC63DAF-8483-4772-8e79-3D69D8477DE4 0FC63DAF-8483-4772-3D69D8477DE4";
    texts.extend(words.split(' ').map(String::from));
    for (prefix, name) in [(253, 63), (254, 63), (253, 64)] {
        texts.extend(["a".repeat(name), format!("{}/{}", "a".repeat(prefix), "a".repeat(name))]);
    }
    let argument = |name: &str, value: &str| json!({"name": name, "value": value});
    let selecting = |tier: &str| json!({"selector": {"matchLabels": {"tier": tier}}});
    let others = [
        json!([argument("a", "1"), argument("b", "1")]),
        json!([argument("a", "1"), argument("a", "2")]),
        json!([selecting("a"), selecting("b")]),
        json!([selecting("a"), selecting("a")]),
        json!({}),
        json!({"layout": false}),
        json!({"diskLayout": []}),
        json!({"layout": true, "diskLayout": []}),
    ];
    texts.into_iter().map(Value::from).chain(others).collect()
}
