use super::*;

const MAP_LIST: &str = "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], maxItems: 2,
    items: {type: object, properties: {k: {type: string}, v: {type: integer, maximum: 5}}}}";
const EMBEDDED: &str = "{type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}";

#[test]
fn defaults_and_nulls() {
    let text = "{type: object, properties: {
        plain: {type: string},
        open: {type: string, nullable: true, default: x},
        disk: {type: object, default: {}, properties: {size: {type: integer, default: 20}}},
        list: {type: array, items: {type: object, default: {}, properties: {a: {type: integer, default: 1}}}},
        map: {type: object, additionalProperties: {type: string}}}}";
    for (label, dialect, value, expected) in [
        ("defaults cascade", Dialect::Resource, "{}", "{open: x, disk: {size: 20}}"),
        (
            "a resource's nulls are dropped, kept or defaulted",
            Dialect::Resource,
            "{plain: null, open: null, disk: null, list: [null, {a: 2}], map: {k: null}, other: null}",
            "{open: null, disk: {size: 20}, list: [{a: 1}, {a: 2}], map: {}, other: null}",
        ),
        (
            "a variable keeps its nulls",
            variable("v1.13"),
            "{plain: null, disk: null}",
            "{plain: null, open: x, disk: {size: 20}}",
        ),
    ] {
        let mut value = yaml(value);
        schema(text, dialect).apply_defaults(&mut value);
        assert_eq!(value, yaml(expected), "{label}");
    }
}

#[test]
fn unknown_fields_are_removed_and_reported() {
    let open = "x-kubernetes-preserve-unknown-fields: true";
    for (label, text, value, left, expected) in [
        (
            "a resource's own fields",
            "{type: object}",
            "{kind: A, metadata: {a: 1}, b: 1}",
            "{kind: A, metadata: {a: 1}}",
            "b@type",
        ),
        (
            "an embedded resource's too",
            &format!("{{type: object, properties: {{e: {EMBEDDED}}}}}"),
            "{e: {kind: A, spec: {kind: A}}}",
            "{e: {kind: A, spec: {}}}",
            "e.spec.kind@properties[e].properties[spec].type",
        ),
        (
            "a declared child is strict again",
            &format!("{{type: object, {open}, properties: {{a: {{type: object}}}}}}"),
            "{a: {x: 1}, b: {x: 1}}",
            "{a: {}, b: {x: 1}}",
            "a.x@properties[a].type",
        ),
        (
            "an open list has open items",
            &format!("{{type: array, {open}, items: {{type: object}}}}"),
            "[{x: 1}]",
            "[{x: 1}]",
            "",
        ),
        (
            "additionalProperties: true declares one level",
            "{type: object, additionalProperties: true}",
            "{a: {x: 1}}",
            "{a: {}}",
            "[a].x@additionalProperties.type",
        ),
    ] {
        let mut value = yaml(value);
        assert_eq!(summary(&schema(text, Dialect::Resource).prune(&mut value)), expected, "{label}");
        assert_eq!(value, yaml(left), "{label}");
    }
}

#[test]
fn list_types_and_embedded_resources() {
    let rule = "@x-kubernetes-embedded-resource";
    check(
        Dialect::Resource,
        &[
            (
                "a set",
                "{type: array, x-kubernetes-list-type: set, items: {type: string}}",
                "[a, b, a]",
                "[2]@x-kubernetes-list-type",
            ),
            ("a map list", MAP_LIST, "[{k: a, v: 1}, {k: a, v: 2}]", "[1]@x-kubernetes-list-map-keys"),
            ("a whole resource", EMBEDDED, "{apiVersion: v1, kind: Pod}", ""),
            (
                "no kind, bad label",
                EMBEDDED,
                "{apiVersion: v1, metadata: {labels: {a: '-'}}}",
                &format!("kind{rule} metadata.labels[a]{rule}"),
            ),
        ],
    );
}

#[test]
fn an_update_is_forgiven_what_it_leaves_alone() {
    let object = "{type: object, required: [c], properties: {a: {type: integer, maximum: 5}, b: {type: integer}, c: {type: integer}}}";
    let list = "{type: array, items: {type: integer, maximum: 5}}";
    for (label, text, old, new, expected) in [
        ("an unchanged field", object, "{a: 9, c: 1}", "{a: 9, c: 2}", ""),
        ("a changed field", object, "{a: 9, c: 1}", "{a: 8, c: 1}", "a@properties[a].maximum"),
        ("required belongs to the changed parent", object, "{b: 1}", "{b: 2}", "c@required"),
        ("an unchanged list", list, "[9]", "[9]", ""),
        ("a plain list changes as a whole", list, "[9]", "[9, 1]", "[0]@items.maximum"),
        ("a map list's items are followed", MAP_LIST, "[{k: a, v: 9}]", "[{k: b}, {k: a, v: 9}]", ""),
        ("reordering is no change", MAP_LIST, "[{k: a}, {k: b}, {k: c}]", "[{k: c}, {k: b}, {k: a}]", ""),
        ("an old repeat excuses a new one", MAP_LIST, "[{k: a}, {k: a}]", "[{k: b}, {k: b}]", ""),
    ] {
        assert_eq!(
            summary(&schema(text, Dialect::Resource).validate(&yaml(new), Some(&yaml(old)))),
            expected,
            "{label}"
        );
    }
    let unchanged = yaml("[9]");
    assert_eq!(summary(&schema(list, variable("v1.14")).validate(&unchanged, Some(&unchanged))), "[0]@items.maximum");
}
