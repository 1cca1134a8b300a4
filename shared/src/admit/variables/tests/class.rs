//! The definitions themselves.

use super::*;
use crate::admit::variables::{check_class_variables, class_passwords, cluster_passwords};

#[test]
fn definitions_are_checked() {
    let text = "schema: {type: string}";
    let deep = format!("name: v, schema: {}{{}}{}", "{items: ".repeat(60), "}".repeat(60));
    let long = format!("name: v, schema: {{type: string, pattern: {}}}", "a".repeat(100_000));
    for (label, definition, expected) in [
        ("sound", format!("name: v, {text}").as_str(), ""),
        ("no name", text, "invalid-variable-name variables[0].name"),
        ("reserved", &format!("name: builtin, {text}"), "invalid-variable-name variables[builtin].name"),
        ("a dot", &format!("name: a.b, {text}"), "invalid-variable-name variables[a.b].name"),
        ("twice", &format!("name: v, {text}}}, {{name: v, {text}"), "duplicate-variable variables[1].name"),
        (
            "a label",
            &format!("name: v, {text}, metadata: {{labels: {{a: b c}}}}"),
            "invalid-variable-metadata variables[v].metadata.labels[a]",
        ),
        (
            "a nested annotation",
            "name: v, schema: {type: array, items: {type: string, x-metadata: {annotations: {'-': a}}}}",
            "invalid-variable-metadata variables[v]~.items.x-metadata.annotations[-]",
        ),
        ("a fractional bound", "name: v, schema: {type: number, minimum: 0.5}", "invalid-schema variables[v]~.minimum"),
        (
            "a boolean for a schema",
            "name: v, schema: {type: object, additionalProperties: false}",
            "invalid-schema variables[v]~.additionalProperties",
        ),
        ("a bad default", "name: v, schema: {type: string, default: 1}", "invalid-value variables[v]~.default"),
        (
            "a dropped keyword",
            "name: v, schema: {type: array, items: {type: string, nullable: 1}}",
            "ignored-keyword variables[v]~.items.nullable",
        ),
        (
            "which the root refuses",
            "name: v, schema: {type: string, nullable: true}",
            "unknown-field variables[v]~.nullable",
        ),
        ("absurd depth", &deep, "invalid-schema variables[v]~"),
        ("a huge pattern", &long, "invalid-schema variables[v]~.pattern"),
    ] {
        let issues = check_class_variables(&class(&format!("[{{{definition}}}]")), None, "v1.13".parse().unwrap());
        assert_eq!(summary(&issues), expected, "{label}");
    }
}

#[test]
fn passwords_are_found_at_any_depth() {
    let list = |secret: &str| {
        format!(
            "[{{name: a, schema: {{type: string, format: password, default: {secret}, enum: [{secret}]}}}},
              {{name: b, from: p, schema: {{type: array, example: [{{user: u, key: {secret}}}], items: {{type: object,
                  properties: {{user: {{type: string}}, key: {{type: string, allOf: [{{format: password}}]}}}}}}}}}},
              {{name: c, schema: {{type: object, additionalProperties: {{format: password, default: {secret}}}}}}}]"
        )
    };
    let topology = |secret: &str| {
        cluster(&format!(
            "{{variables: [{{name: a, value: {secret}}}, {{name: b, value: [{{user: u, key: {secret}}}]}}, {{name: d, value: u}}],
              controlPlane: {{variables: {{overrides: [{{name: c, value: {{k: {secret}}}}}]}}}}}}"
        ))
    };
    let (mut secret_class, mut secret_cluster) = (class(&list("hunter2")), topology("1234"));
    let withhold = &mut |value: &mut Value| *value = "gone".into();
    class_passwords(&mut secret_class, withhold);
    cluster_passwords(&mut secret_cluster, &secret_class, withhold);
    assert_eq!((secret_class, secret_cluster), (class(&list("gone")), topology("gone")));
}
