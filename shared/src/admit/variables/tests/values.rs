//! One value against one definition.

use super::*;
use crate::base::release::Release;

/// Rows of label, value and the issues that it raises, in every release. `$` stands for the value's path.
fn check(schema: &str, rows: &[(&str, &str, &str)]) {
    for release in Release::supported() {
        check_in(&release.to_string(), schema, rows);
    }
}

fn check_in(release: &str, schema: &str, rows: &[(&str, &str, &str)]) {
    let definitions = definitions(release, &format!("[{{name: v, required: true, schema: {schema}}}]"));
    for (label, value, expected) in rows {
        let issues = definitions.admit(&mut cluster(&format!("variables: [{{name: v, value: {value}}}]")), None);
        assert_eq!(summary(&issues).replace("variables[v].value", "$"), *expected, "{label} in {release}");
    }
}

const INVALID: &str = "invalid-value $";
const OPEN: &str = "x-kubernetes-preserve-unknown-fields: true";

#[test]
fn scalars() {
    check(
        "{type: integer, minimum: 1}",
        &[("on the bound", "1", ""), ("under it", "0", INVALID), ("quoted", "'1'", INVALID)],
    );
    check("{type: integer, maximum: 10}", &[("over the bound", "11", INVALID)]);
    check("{type: string, minLength: 1}", &[("long enough", "north", "")]);
    check("{type: string, pattern: '^[0-9]+$'}", &[("a letter among digits", "12a", INVALID)]);
    check("{type: string, format: uri}", &[("prose is no URI", "some words", INVALID)]);
}

#[test]
fn enums_of_every_type() {
    check("{type: string, enum: [north, south]}", &[("a member", "north", ""), ("a stranger", "east", INVALID)]);
    check("{type: integer, enum: [1, 2]}", &[("a number", "2", "")]);
    check("{type: string, enum: [1, 2]}", &[("neither the type nor a member", "3", INVALID)]);
    check(
        "{type: object, properties: {zone: {type: string}, url: {type: string}}, enum: [{zone: a, url: b}, {zone: c, url: d}]}",
        &[("an object", "{url: d, zone: c}", ""), ("parts of two members", "{zone: c, url: b}", INVALID)],
    );
    check(
        "{type: array, items: {type: string}, enum: [[a, b], [c, d]]}",
        &[("a list", "[a, b]", ""), ("another list", "[b, a]", INVALID)],
    );
}

#[test]
fn objects_and_maps() {
    let switch = "{type: object, properties: {enabled: {type: boolean}}}";
    let proxy = "{type: object, required: [url], properties: {url: {type: string}, enabled: {type: boolean}}}";
    check(
        switch,
        &[
            ("false is a value", "{enabled: false}", ""),
            ("a field of the wrong type", "{enabled: maybe}", "invalid-value $.enabled"),
            ("no object at all", "text", INVALID),
        ],
    );
    check(
        proxy,
        &[("one field absent, one wrong", "{enabled: 'true'}", "invalid-value $.url; invalid-value $.enabled")],
    );
    check(
        "{type: object, required: [a], properties: {a: {type: boolean}, b: {type: boolean},
            c: {type: integer, minimum: 1}, d: {type: string, enum: [p, q]}}}",
        &[("fields of several kinds", "{a: false, b: true, c: 1, d: q}", "")],
    );
    check(&format!("{{type: object, additionalProperties: {switch}}}"), &[("a map", "{edge: {enabled: false}}", "")]);
    check(
        &format!("{{type: object, additionalProperties: {proxy}}}"),
        &[("an entry lacks a field", "{edge: {enabled: false}}", "invalid-value $[edge].url")],
    );
}

#[test]
fn lists() {
    check(
        "{type: array, items: {type: string, enum: [a, b]}}",
        &[("good items", "[a, b]", ""), ("one bad item", "[a, c]", "invalid-value $[1]")],
    );
    check("{type: array, items: {type: string}, maxItems: 3}", &[("too many", "[a, b, c, d]", INVALID)]);
    check("{type: array, items: {type: string}, minItems: 3}", &[("too few", "[a, b]", INVALID)]);
    check("{type: array, items: {type: string}, uniqueItems: true}", &[("a repeat", "[a, a]", INVALID)]);
}

#[test]
fn unknown_fields() {
    let closed = "{type: object, properties: {known: {type: boolean}}}";
    let open = format!("{{type: object, {OPEN}, properties: {{known: {{type: boolean}}}}}}");
    let nested_extra = "{inner: {known: false, extra: true}}";
    check(&open, &[("preserved", "{known: false, extra: true}", "")]);
    check(
        closed,
        &[
            ("undeclared", "{known: false, extra: true}", "unknown-field $.extra"),
            ("case counts", "{Known: false}", "unknown-field $.Known"),
        ],
    );
    check(&format!("{{type: object, {OPEN}}}"), &[("preserved all the way down", "{inner: {extra: false}}", "")]);
    check(&format!("{{type: object, properties: {{inner: {open}}}}}"), &[("preserved below", nested_extra, "")]);
    check(
        &format!("{{type: object, properties: {{inner: {closed}}}}}"),
        &[("undeclared below", nested_extra, "unknown-field $.inner.extra")],
    );
    check(
        &format!("{{type: object, {OPEN}, properties: {{inner: {closed}}}}}"),
        &[
            ("a declared child is strict again", nested_extra, "unknown-field $.inner.extra"),
            ("but its siblings are free", "{inner: {known: false}, extra: true}", ""),
        ],
    );
}

#[test]
fn null_is_no_value() {
    check("{type: string}", &[("at the root", "null", "invalid-value variables[v]")]);
    check("{type: string, default: a}", &[("unless there is a default", "null", "")]);
    check(
        "{type: object, properties: {a: {type: string, nullable: true}}}",
        &[("nullable is ignored", "{a: null}", "invalid-value $.a")],
    );
}

#[test]
fn releases_differ() {
    let pair = "{type: object, properties: {a: {type: integer}}, enum: [{a: 1}]}";
    let bounded = "{type: array, items: {type: integer, not: {enum: [1]}}}";
    check_in("v1.7", "{type: integer}", &[("integers are floats", "9007199254740992", INVALID)]);
    check_in(
        "v1.8",
        "{type: integer}",
        &[("exact", "9007199254740992", ""), ("rounded out of range", "9223372036854775807", INVALID)],
    );
    check_in("v1.7", pair, &[("floats equal no member", "{a: 1}", INVALID)]);
    check_in("v1.8", pair, &[("integers do", "{a: 1}", "")]);
    check_in("v1.8", bounded, &[("branches are dropped", "[1]", "")]);
    check_in("v1.9", bounded, &[("branches count", "[1]", "invalid-value $[0]")]);
}
