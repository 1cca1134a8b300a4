//! What must hold for any schema and any value.

use fastrand::Rng;

use super::*;
use crate::base::release::Release;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

fn random_schema(random: &mut Rng, depth: usize) -> Value {
    let mut schema = match random.usize(..if depth == 0 { 2 } else { 6 }) {
        0 => json!({"type": "integer", "maximum": random.i64(5..10)}),
        1 => json!({"type": "string", "enum": ["a", "b"]}),
        2 => json!({"type": "array", "uniqueItems": random.bool(), "items": random_schema(random, depth - 1)}),
        3 => json!({"type": "object", "additionalProperties": random_schema(random, depth - 1)}),
        _ => {
            let properties: Value = NAMES[..3].iter().map(|name| (*name, random_schema(random, depth - 1))).collect();
            json!({"type": "object", "required": NAMES[..random.usize(..2)], "properties": properties})
        }
    };
    if random.bool() {
        schema["default"] = random_value(random, &schema);
    }
    schema
}

/// Mostly of the right shape, so that both verdicts are common.
fn random_value(random: &mut Rng, schema: &Value) -> Value {
    match schema["type"].as_str().filter(|_| random.usize(..20) > 0) {
        Some("integer") => json!(random.u8(..8)),
        Some("string") => json!(NAMES[random.usize(..2)]),
        Some("array") => (0..random.usize(..3)).map(|_| random_value(random, &schema["items"])).collect(),
        Some(_) => {
            let count = random.usize(..4);
            let child = |name: &str| schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            NAMES[..count].iter().map(|name| (*name, random_value(random, child(name)))).collect()
        }
        None => [json!(null), json!(2.0), json!(9007199254740993_i64), json!({"d": 1})][random.usize(..4)].clone(),
    }
}

/// A class and a Cluster that sets some of its variables.
fn random_case(random: &mut Rng) -> (Value, Value) {
    let schemas = [random_schema(random, 3), random_schema(random, 2)];
    let variables =
        NAMES.iter().zip(&schemas).map(|(name, schema)| json!({"name": name, "schema": {"openAPIV3Schema": schema}}));
    let mut entries = || -> Value {
        let given = NAMES.iter().zip(&schemas).take(random.usize(..3));
        given.map(|(name, schema)| json!({"name": name, "value": random_value(random, schema)})).collect()
    };
    let topology = json!({"variables": entries(), "controlPlane": {"variables": {"overrides": entries()}}});
    (json!({"spec": {"variables": variables.collect::<Value>()}}), json!({"spec": {"topology": topology}}))
}

fn admit(class: &Value, cluster: &Value) -> (Value, Vec<FieldError>) {
    let mut defaulted = cluster.clone();
    let issues = Definitions::of_class(class, Release::NEWEST).admit(&mut defaulted, None);
    (defaulted, issues)
}

/// As text, with the keys of every object in a random order.
fn shuffled(random: &mut Rng, value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let mut written: Vec<String> =
                fields.iter().map(|(key, field)| format!("{key:?}: {}", shuffled(random, field))).collect();
            random.shuffle(&mut written);
            format!("{{{}}}", written.join(", "))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| shuffled(random, item)).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

#[test]
fn defaulting_twice_equals_defaulting_once() {
    let mut changed = 0;
    for seed in 0..300 {
        let (class, cluster) = random_case(&mut Rng::with_seed(seed));
        let once = admit(&class, &cluster);
        assert_eq!(admit(&class, &once.0), once, "seed {seed}");
        changed += usize::from(once.0 != cluster);
    }
    assert!(changed > 100, "{changed}");
}

#[test]
fn key_order_never_changes_a_verdict() {
    let mut admitted = 0;
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let (class, cluster) = random_case(random);
        let mut outcome = || admit(&yaml(&shuffled(random, &class)), &yaml(&shuffled(random, &cluster)));
        let first = outcome();
        assert_eq!(outcome(), first, "seed {seed}");
        admitted += usize::from(first.1.is_empty());
    }
    assert!((50..250).contains(&admitted), "{admitted}");
}
