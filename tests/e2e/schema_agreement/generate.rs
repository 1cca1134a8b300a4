//! Schemas that a CRD may have, and values on and around their limits.

use fastrand::Rng;
use serde_json::{Value, json};

const FIELDS: [&str; 3] = ["a", "b", "c"];
const WORDS: [&str; 14] = ["", "a", "A", "ab", "abc", "a1", "12", "١٢", "é", "😀😀", "a\n", "a.b", "a{,2}", "a&"];
const PATTERNS: [&str; 9] =
    [r"^a", r"^\d+$", r"^\w+$", r"(?i)^a$", r"^[[:alpha:]]+$", r"^\pL$", r"\Qa.\E", r"^a{,2}$", r"^[a&&b]+$"];
const FORMATS: [(&str, &[&str]); 25] = [
    ("uri", &["https://a.example/x", "/a b", "db:80", "*", "a.example", "http://a b/", "http://a:b", "/%z"]),
    ("email", &["a@b", "A B <a@b>", "\"a b\"@c", "a@b (c)", "a..b@c", "a@", "g: a@b;"]),
    ("hostname", &["a.example", "a-b", "node-1", "a.b1", "bücher.example", "a.example.", "-a.example"]),
    ("ipv4", &["10.0.0.1", "010.0.0.1", "::ffff:1.2.3.4", "1.2.3.256", "::1"]),
    ("ipv6", &["::1", "fe80::1%eth0", "1.2.3.4", "::ffff:1.2.3.4"]),
    ("cidr", &["10.0.0.1/8", "010.0.0.0/08", "10.0.0.0/33", "fd00::/64", "00001::/8"]),
    ("mac", &["00:1a:2b:3c:4d:5e", "001a.2b3c.4d5e", "00:1a-2b:3c:4d:5e"]),
    ("uuid", &["123E4567E89B12D3A456426614174000", "123e4567"]),
    ("uuid3", &["123e4567-e89b-32d3-c456-426614174000", "123e4567-e89b-42d3-a456-426614174000"]),
    ("uuid4", &["123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-42d3-c456-426614174000"]),
    ("uuid5", &["123e4567-e89b-52d3-B456-426614174000", "123e4567-e89b-42d3-a456-426614174000"]),
    ("isbn", &["080442957X", "978-0321751041", "0321751044"]),
    ("isbn10", &["0 321 75104 3", "9780321751041"]),
    ("isbn13", &["9780321751041", "9780321751042"]),
    ("creditcard", &["4111-1111-1111-1111", "378282246310005", "4111111111111112"]),
    ("ssn", &["123-45 6789", "123456789"]),
    ("hexcolor", &["#fff", "a0b1c2", "#ffff"]),
    ("rgbcolor", &["rgb( 0,25,255)", "rgb(0,0,256)", "rgb(01,0,0)"]),
    ("bsonobjectid", &["507f1f77bcf86cd799439011", "507f"]),
    ("byte", &["aGk=", "aR==", "aGk", "a===", ""]),
    ("date", &["2024-02-29", "2026-02-29", "2026-2-8"]),
    (
        "date-time",
        &["2026-02-28t10:00:00z", "2026-02-28T10:00:00,5+99:99", "2026-02-28T10:00:00", "2026-02-28T23:59:60Z"],
    ),
    ("duration", &["1h30m", "3 Weeks", "P1D", "0", "10", "1y"]),
    ("k8s-short-name", &["a-b", "a.b"]),
    ("no-such-format", &["a"]),
];

pub fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

pub fn one_in(random: &mut Rng, count: usize) -> bool {
    random.usize(..count) == 0
}

/// `base` with about a quarter of `options` added.
fn with_some(random: &mut Rng, mut base: Value, options: Value) -> Value {
    for (keyword, content) in options.as_object().into_iter().flatten().filter(|_| one_in(random, 4)) {
        base[keyword] = content.clone();
    }
    base
}

fn rule(random: &mut Rng, choices: &[&str]) -> Value {
    let text = pick(random, choices);
    json!([{"rule": text, "optionalOldSelf": text.contains("oldSelf.hasValue").then_some(true)}])
}

/// Only the root has rules on `oldSelf`, since a CRD may not have them inside most lists.
pub fn schema(random: &mut Rng) -> Value {
    let schema = nested_schema(random, 2);
    if schema["type"].is_null()
        || schema.to_string().contains("x-kubernetes-preserve") && schema["properties"].is_null()
    {
        return schema;
    }
    let transition =
        rule(random, &["self == oldSelf", "self != oldSelf", "!oldSelf.hasValue() || oldSelf.value() == self"]);
    with_some(random, schema, json!({"x-kubernetes-validations": transition}))
}

fn nested_schema(random: &mut Rng, depth: usize) -> Value {
    let schema = match random.usize(..if depth == 0 { 5 } else { 12 }) {
        0 => string(random),
        1 | 5 => json!({"type": "string", "format": pick(random, &FORMATS).0}),
        2 => number(random),
        3 => loosely_typed(random),
        4 => json!({"type": "boolean"}),
        6 | 7 => list(random, depth - 1),
        8 => map(random, depth - 1),
        _ => object(random, depth - 1),
    };
    with_some(random, schema, json!({"nullable": true}))
}

fn string(random: &mut Rng) -> Value {
    let options = json!({
        "minLength": random.u8(..3), "maxLength": random.u8(1..4), "pattern": pick(random, &PATTERNS),
        "enum": WORDS[..8], "not": {"enum": ["ab"]}, "anyOf": [{"pattern": pick(random, &PATTERNS)}, {"maxLength": 1}],
    });
    with_some(random, json!({"type": "string"}), options)
}

fn number(random: &mut Rng) -> Value {
    let options = json!({
        "minimum": pick(random, &[0.0, 0.5, -1.5, 2.0]), "maximum": pick(random, &[2.5, 3.0, 100.0]),
        "exclusiveMinimum": true, "exclusiveMaximum": true, "multipleOf": pick(random, &[0.1, 0.5, 2.0, 2.5]),
        "format": pick(random, &["int32", "float", "date"]), "oneOf": [{"minimum": 1}, {"maximum": 2}],
        "allOf": [{"enum": [0, 1, 2, 3, 0.3]}], "x-kubernetes-validations": rule(random, &["double(self) != 3.0"]),
    });
    let base = json!({"type": pick(random, &["integer", "number"])});
    with_some(random, base, options)
}

fn loosely_typed(random: &mut Rng) -> Value {
    let base = json!({pick(random, &["x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"]): true});
    with_some(random, base, json!({"maximum": 2, "pattern": "^a", "format": "uri", "enum": [1, "A", "a"]}))
}

fn list(random: &mut Rng, depth: usize) -> Value {
    let keyed =
        json!({"type": "object", "required": ["a"], "properties": {"a": {"type": "string"}, "b": number(random)}});
    let base = match random.usize(..4) {
        0 => json!({"type": "array", "x-kubernetes-list-type": "set", "items": string(random)}),
        1 => {
            json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["a"], "items": keyed})
        }
        _ => json!({"type": "array", "items": nested_schema(random, depth)}),
    };
    let mut schema = with_some(random, base, json!({"minItems": 1, "x-kubernetes-preserve-unknown-fields": true}));
    schema["maxItems"] = pick(random, &[2, 10]).into();
    schema
}

fn map(random: &mut Rng, depth: usize) -> Value {
    let values = if one_in(random, 4) { json!(true) } else { nested_schema(random, depth) };
    let base = json!({"type": "object", "additionalProperties": values, "maxProperties": pick(random, &[2, 10])});
    with_some(random, base, json!({"minProperties": 1, "required": ["a"]}))
}

fn object(random: &mut Rng, depth: usize) -> Value {
    let counter = with_some(random, json!({"type": "integer"}), json!({"default": 2, "nullable": true}));
    let properties = json!({"a": nested_schema(random, depth), "b": nested_schema(random, depth), "c": counter});
    let options = json!({
        "required": [pick(random, &FIELDS)], "maxProperties": 2, "x-kubernetes-preserve-unknown-fields": true,
        "oneOf": [{"required": ["a"]}, {"required": ["c"]}], "x-kubernetes-validations": rule(random, &["!has(self.c) || self.c < 3", "self.c != 1", "self.?c.orValue(0) < 2"]),
    });
    with_some(random, json!({"type": "object", "properties": properties}), options)
}

/// Usually of the schema's type.
pub fn value(random: &mut Rng, schema: &Value) -> Value {
    let samples = FORMATS.iter().find(|(name, _)| schema["format"] == *name).map_or(&WORDS[..], |(_, samples)| samples);
    match schema["type"].as_str().filter(|_| !one_in(random, 12)) {
        Some("string") => pick(random, samples).into(),
        Some("boolean") => random.bool().into(),
        Some("number") if random.bool() => pick(random, &[0.25, 0.3, 0.5, 1.5, 2.5, -0.7, 1e30]).into(),
        Some("integer" | "number") => pick(random, &[-1, 0, 1, 2, 3, 4, 1_i64 << 31]).into(),
        Some("array") => (0..random.usize(..4)).map(|_| value(random, &schema["items"])).collect(),
        Some(_) => {
            let names: Vec<&str> = FIELDS.into_iter().filter(|_| !one_in(random, 3)).collect();
            let undeclared = one_in(random, 8).then_some("d");
            names.into_iter().chain(undeclared).map(|name| (name, value(random, child(schema, name)))).collect()
        }
        None => pick(
            random,
            &[json!(null), json!(1), json!(65), json!(1.5), json!("a"), json!(true), json!([]), json!({"a": 1})],
        ),
    }
}

fn child<'a>(schema: &'a Value, name: &str) -> &'a Value {
    schema["properties"].get(name).unwrap_or(&schema["additionalProperties"])
}

/// `old` with one part replaced, added or moved.
pub fn edited(random: &mut Rng, schema: &Value, mut old: Value) -> Value {
    match &mut old {
        Value::Object(fields) => {
            let name = pick(random, &FIELDS);
            let field = fields.remove(name).unwrap_or_default();
            fields.insert(name.into(), edited(random, child(schema, name), field));
        }
        Value::Array(items) if random.bool() => items.reverse(),
        Value::Array(items) => items.push(value(random, &schema["items"])),
        _ if one_in(random, 4) => {}
        _ => old = value(random, schema),
    }
    old
}
