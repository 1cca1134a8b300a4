//! Random documents read back as written, and damaged ones give an object or a fault with a place, never a panic.

use capi_check_schema::path::FieldPath;
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Manifests, parse_yaml};

const WORDS: [&str; 14] =
    ["a", "b c", "é😀", "", "no", "010", "~", "<<", "a: b", "# c", "it's", "two\nlines\n", "---", "\"\\\t"];

const SAMPLES: [&str; 3] = [
    "apiVersion: v1\nkind: A\nmetadata: &meta\n  name: é\n  labels: {a: b}\nspec:\n  <<: [*meta, {x: 1}]\n  list:\n  \
     - &one 1.0\n  - ? k\n    : *one\n  - !!binary aGk=\n  text: |-\n    a\n\n    😀\n  more: >+\n    b\n  *one : 'it''s'\n\
     status: \"\\u00e9\\\n  b\" # c\n...\n---\nkind: List\napiVersion: v1\nitems:\n- {apiVersion: v1, kind: B, metadata: {name: b}}\n",
    r#"{"apiVersion": "v1", "kind": "A", "metadata": {"name": "é", "managedFields": [{}], "labels": {"a": "\ud83d\ude00"},
        "ownerReferences": [{"controller": true, "kind": "B", "name": "b"}]}, "spec": {"a": [1e3, null]}, "status": {}}"#,
    r#"{"apiVersion": "v1", "kind": "AList", "items": [{"metadata": {"name": "a"}, "spec": 1}, {"spec": {}}]} {"a": []}"#,
];

const STRAYS: &str = "\n|\n|\r\n|\r|\t| |  |: |:|- |? |,|[|]|{|}|'|\"|\\|#|&meta |*meta|*one|<<: |!!int |!|%YAML 1.1\n|\n---\n|\
    \n...\n|>|é|\u{feff}|\u{85}|\u{2028}|\0|1e999|\\ud800|null|\"spec\": 1,|\"metadata\": [],|\"items\": [1],";

fn random_value(random: &mut Rng, depth: usize) -> Value {
    match random.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => random.choice([json!(null), json!(true), json!(-7), json!(0.25), json!(u64::MAX)]).unwrap(),
        1..4 => random.choice(WORDS).into(),
        4 | 5 => (0..random.u8(..4)).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|_| (random.choice(WORDS).unwrap(), random_value(random, depth - 1))).collect(),
    }
}

/// Writes each node in a style of its own, and an alias for some that it has written before.
struct Author {
    random: Rng,
    anchored: Vec<Value>,
}

impl Author {
    /// The text after `key:` or `-`, to the end of the node's last line.
    fn node(&mut self, value: &Value, indent: usize) -> String {
        if let Some(anchor) = self.anchored.iter().position(|earlier| earlier == value) {
            return format!(" *a{anchor}\n");
        }
        let content = self.content(value, indent);
        if self.random.bool() {
            return content;
        }
        self.anchored.push(value.clone());
        format!(" &a{}{content}", self.anchored.len() - 1)
    }

    fn content(&mut self, value: &Value, indent: usize) -> String {
        let (margin, inner) = (" ".repeat(indent), indent + self.random.usize(1..4));
        let mut lines = Vec::new();
        match value {
            _ if self.random.u8(..4) == 0 => {}
            Value::String(text) if text.ends_with('\n') => {
                return text.lines().fold(" |\n".into(), |block, line| format!("{block}{margin}{line}\n"));
            }
            Value::String(text) => return format!(" '{}'\n", text.replace('\'', "''")),
            Value::Array(items) => {
                lines.extend(items.iter().map(|item| format!("{margin}-{}", self.node(item, inner))))
            }
            Value::Object(_) if self.random.u8(..4) == 0 => {
                lines.push(format!("{margin}<<:{}", self.node(value, inner)))
            }
            Value::Object(fields) => lines.extend(
                fields.iter().map(|(key, field)| format!("{margin}{}:{}", json!(key), self.node(field, inner))),
            ),
            _ => {}
        }
        if lines.is_empty() { format!(" {value} # note\n") } else { format!("\n{}", lines.concat()) }
    }
}

#[test]
fn any_style_reads_back_as_the_value_written() {
    for seed in 0..3000 {
        let mut author = Author { random: Rng::with_seed(seed), anchored: Vec::new() };
        let value = random_value(&mut author.random, 4);
        let text = format!("apiVersion: v1\nkind: A\nspec:{}", author.node(&value, 2));
        for text in [text.replace('\n', "\r\n"), text] {
            let read = Manifests::read("in.yaml", text.clone().into());
            assert_eq!(read.faults(), [], "{text}");
            assert_eq!(read.objects()[0].spec(), value, "{text}");
        }
    }
}

fn damaged(random: &mut Rng) -> String {
    let strays: Vec<&str> = STRAYS.split('|').chain(["|"]).collect();
    let mut text = random.choice(SAMPLES).unwrap().to_owned();
    for _ in 0..random.u8(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.choice([0, 0, 1, 4, 30, 1000]).unwrap());
        text.replace_range(start..end, if random.u8(..4) == 0 { "" } else { random.choice(&strays).unwrap() });
    }
    text
}

fn paths_in(value: &Value, at: FieldPath) -> Vec<FieldPath> {
    let fields = value.as_object().into_iter().flatten().flat_map(|(name, field)| paths_in(field, at.field(name)));
    let items =
        value.as_array().into_iter().flatten().zip(0..).flat_map(|(item, index)| paths_in(item, at.index(index)));
    fields.chain(items).chain([at.clone()]).collect()
}

#[test]
fn damage_gives_objects_or_faults_that_lead_back_to_the_file() {
    let mut random = Rng::with_seed(1);
    let (mut objects, mut faults) = (0, 0);
    for _ in 0..10_000 {
        let text = damaged(&mut random);
        let lines = 1..=text.split('\n').count();
        let read = Manifests::read("in.yaml", text.clone().into());
        for fault in read.faults() {
            assert!(lines.contains(&fault.source.as_ref().unwrap().line), "{text:?}: {fault:?}");
        }
        for object in read.objects() {
            let value = object.parse();
            // Only JSON can be well formed and still not parse.
            assert!(object.fault().is_none() || text.trim_start().starts_with('{'), "{text:?}");
            if object.fault().is_none() {
                assert_eq!((&value["kind"], &value["spec"]), (&object.kind().into(), &object.spec()), "{text:?}");
                assert_eq!(value["metadata"]["name"].as_str().unwrap_or_default(), object.name(), "{text:?}");
            }
            for path in paths_in(&value, FieldPath::root()) {
                assert!(lines.contains(&object.locate(&path).unwrap().line), "{text:?}: {path}");
            }
        }
        if let Err(message) = parse_yaml(&text) {
            assert!(message.contains("line"), "{text:?}: {message}");
        }
        objects += read.objects().len();
        faults += read.faults().len();
    }
    assert!(objects > 2000 && faults > 2000, "{objects} objects, {faults} faults");
}
