use super::*;
use crate::check_definition;

/// Rows of label, schema and the paths of its faults.
fn check(release: &str, rows: &[(&str, &str, &str)]) {
    for (label, text, expected) in rows {
        let found = check_definition(&Node::read(&yaml(text)).unwrap(), None, validator(release));
        let paths: Vec<String> = found.iter().map(|violation| violation.path.to_string()).collect();
        assert_eq!(paths.join(" "), *expected, "{label}");
    }
}

#[test]
fn a_schema_must_be_structural() {
    let pair = "anyOf: [{type: integer}, {type: string}]";
    check(
        "v1.13",
        &[
            ("no type", "{type: object, properties: {a: {}}}", "properties[a].type"),
            ("an unknown type", "{type: text}", "type"),
            ("an open value needs none", "{x-kubernetes-preserve-unknown-fields: true}", ""),
            ("no items", "{type: array}", "items"),
            (
                "both kinds of field",
                "{type: object, properties: {a: {type: string}}, additionalProperties: {type: string}}",
                "additionalProperties",
            ),
            ("a pattern in a branch", "{type: string, not: {pattern: '('}}", "not.pattern"),
            (
                "a branch declares nothing",
                "{type: string, oneOf: [{type: string, default: a}]}",
                "oneOf[0].type oneOf[0].default",
            ),
            ("nor deeper down", "{type: object, not: {properties: {a: {type: string}}}}", "not.properties[a].type"),
            ("the pair", &format!("{{x-kubernetes-int-or-string: true, {pair}}}"), ""),
            ("the pair in the first allOf", &format!("{{x-kubernetes-int-or-string: true, allOf: [{{{pair}}}]}}"), ""),
            (
                "the pair reversed",
                "{x-kubernetes-int-or-string: true, anyOf: [{type: string}, {type: integer}]}",
                "anyOf[0].type anyOf[1].type",
            ),
        ],
    );
    check("v1.8", &[("an open value still needs a type", "{x-kubernetes-preserve-unknown-fields: true}", "type")]);
}

#[test]
fn samples_must_fit_their_schema() {
    let nested = "properties: {a: {type: integer, default: 1}}";
    check(
        "v1.13",
        &[
            ("all at once", "{type: string, default: 1, example: 2, enum: [a, 3]}", "default example enum[1]"),
            ("a nested default", "{type: array, items: {type: integer, minimum: 5, default: 3}}", "items.default"),
            (
                "a default is not defaulted first",
                &format!("{{type: object, default: {{}}, required: [a], {nested}}}"),
                "default.a",
            ),
            ("only a default's fields must be known", "{type: object, default: {a: 1}, example: {a: 1}}", "default.a"),
            ("defaults in maps go unchecked", "{type: object, additionalProperties: {type: string, default: 1}}", ""),
            ("so does the type of an int-or-string default", "{x-kubernetes-int-or-string: true, default: true}", ""),
        ],
    );
    let name = "{type: string, format: k8s-short-name, default: A}";
    check("v1.11", &[("a young format", name, "")]);
    check("v1.12", &[("reaches defaults before values", name, "default")]);
}

#[test]
fn rules_must_compile_and_hold_for_the_samples() {
    let rule = |text| format!("x-kubernetes-validations: [{{rule: '{text}'}}]");
    let (large, grows) = (rule("self > 5"), rule("self > oldSelf"));
    check(
        "v1.13",
        &[
            (
                "said once, not for each sample",
                &format!("{{type: integer, default: 1, {}}}", rule("self + 1")),
                "x-kubernetes-validations[0].rule",
            ),
            (
                "samples",
                &format!("{{type: integer, default: 1, example: 6, enum: [1, 6], {large}}}"),
                "default enum[0]",
            ),
            (
                "a default is its own old value",
                &format!("{{type: integer, default: 1, example: 1, {grows}}}"),
                "default",
            ),
            (
                "an example meets nested rules only below a rule",
                &format!("{{type: array, maxItems: 1, default: [1], example: [1], items: {{type: integer, {large}}}}}"),
                "default[0]",
            ),
        ],
    );
}

#[test]
fn only_a_stored_rule_may_use_the_newest_library() {
    let root =
        Node::read(&yaml("{type: string, maxLength: 50, x-kubernetes-validations: [{rule: isIP(self)}]}")).unwrap();
    let faults = |old, release: &str| check_definition(&root, old, validator(release)).len();
    assert_eq!([faults(None, "v1.8"), faults(Some(&root), "v1.8"), faults(None, "v1.9")], [1, 0, 0]);
}
