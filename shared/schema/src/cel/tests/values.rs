//! Where rules run, what `oldSelf` is there, and what a broken rule reports.

use super::*;

const GROWS: &str = "{type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}";
const SMALL: &str = "{type: integer, x-kubernetes-validations: [{rule: self < 5}]}";

/// Rows of label, old value (empty on creation), new value and the paths of the broken rules.
fn check(schema: &str, options: Options, rows: &[(&str, &str, &str, &str)]) {
    for (label, old, new, expected) in rows {
        let found = run(&yaml(schema), options, &yaml(new), (!old.is_empty()).then(|| yaml(old)).as_ref());
        let path = |found: &Violation| format!("${}{}", found.path, if found.is_refusal() { "" } else { "?" });
        assert_eq!(found.iter().map(path).collect::<Vec<_>>().join(" "), *expected, "{label}");
    }
}

fn keyed_list(field: &str) -> String {
    format!(
        "{{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
          items: {{type: object, properties: {{k: {{type: string}}, v: {field}}}}}}}"
    )
}

#[test]
fn rules_run_on_every_value_that_is_there() {
    check(
        &format!(
            "{{type: object, properties: {{a: {SMALL}, list: {{type: array, items: {SMALL}}},
              map: {{type: object, additionalProperties: {SMALL}}}}}}}"
        ),
        VARIABLE,
        &[
            ("all of them", "", "{a: 5, list: [1, 5], map: {k: 5}}", "$a $list[1] $map[k]"),
            ("absent and null", "", "{a: null}", ""),
        ],
    );
}

#[test]
fn old_self_is_the_value_at_the_same_place() {
    check(
        &format!("{{type: object, additionalProperties: {GROWS}}}"),
        VARIABLE,
        &[
            ("creation", "", "{a: 1}", ""),
            ("by key", "{a: 2, b: 2}", "{a: 3, b: 1}", "$[b]"),
            ("added and removed", "{a: 2}", "{b: 1}", ""),
        ],
    );
    check(
        &keyed_list(GROWS),
        RESOURCE,
        &[
            ("reordered", "[{k: a, v: 1}, {k: b, v: 2}]", "[{k: b, v: 2}, {k: a, v: 1}]", ""),
            ("moved and shrunk", "[{k: a, v: 1}, {k: b, v: 2}]", "[{k: b, v: 1}]", "$[0].v"),
        ],
    );
}

#[test]
fn an_optional_old_self_runs_on_creation() {
    check(
        "{type: integer, x-kubernetes-validations: [{rule: self >= oldSelf.orValue(5), optionalOldSelf: true}]}",
        RESOURCE,
        &[("creation", "", "4", "$"), ("an update", "3", "4", "")],
    );
}

#[test]
fn only_a_resource_may_go_on_breaking_a_rule() {
    let list = format!("{{type: array, items: {SMALL}}}");
    check(&list, RESOURCE, &[("unchanged", "[9]", "[9]", ""), ("its list changed", "[9]", "[9, 1]", "$[0]")]);
    check(&list, VARIABLE, &[("unchanged", "[9]", "[9]", "$[0]")]);
    check(&keyed_list(SMALL), RESOURCE, &[("its item is unchanged", "[{k: a, v: 9}]", "[{k: b}, {k: a, v: 9}]", "")]);
    check(&GROWS.replace(">=", ">"), RESOURCE, &[("a rule on oldSelf is never excused", "1", "1", "$")]);
}

#[test]
fn the_list_type_decides_whether_order_counts() {
    for (list_type, expected) in [("set", ""), ("atomic", "$")] {
        let schema = format!(
            "{{type: array, x-kubernetes-list-type: {list_type}, items: {{type: integer}},
              x-kubernetes-validations: [{{rule: self == oldSelf}}]}}"
        );
        check(&schema, RESOURCE, &[(list_type, "[1, 2]", "[2, 1]", expected), ("changed", "[1, 2]", "[1, 3]", "$")]);
    }
}

#[test]
fn a_resource_shows_its_name_and_excuses_a_rule_that_we_cannot_compile() {
    let schema = |rule| format!("{{type: object, x-kubernetes-validations: [{{rule: \"{rule}\"}}]}}");
    let named = schema("self.metadata.name == self.kind");
    check(&named, RESOURCE, &[("differs", "", "{kind: a, metadata: {name: b}}", "$")]);
    check(&named, RESOURCE, &[("agrees", "", "{kind: a, metadata: {name: a}}", "")]);
    check(&schema("futureFunction()"), RESOURCE, &[("its server compiled it", "", "{}", "$?")]);
    check(&schema("futureFunction()"), VARIABLE, &[("the webhook has our libraries", "", "{}", "$")]);
}

#[test]
fn a_withheld_secret_can_only_be_compared() {
    let token = |digest| format!("withheld:sha256:salt:{digest}");
    let (same, other) = (format!("[{:?}]", token("a")), format!("[{:?}]", token("b")));
    for (rule, old, expected) in [
        ("self == oldSelf", &same, ""),
        ("self != oldSelf", &same, "$"),
        ("self == oldSelf", &other, "$?"),
        ("self[0] != ''", &same, ""),
        ("self.size() == 2", &same, "$"),
        ("self[0].size() > 12", &same, "$?"),
        ("isURL(self[0])", &same, "$?"),
        ("self[0] in {'a': 1}", &same, "$?"),
        ("self.join().size() > 12", &same, "$?"),
    ] {
        let schema = with_rule(&yaml("{type: array, items: {type: string}}"), rule).to_string();
        check(&schema, VARIABLE, &[(rule, old, &same, expected)]);
    }
}

#[test]
fn the_message_is_the_first_that_is_usable() {
    let fixed = ": breaks a rule: too many";
    for (fields, expected) in [
        (json!({}), ": breaks the rule `self < 5`"),
        (json!({"message": " too many "}), fixed),
        (
            json!({"message": "too many", "messageExpression": "string(self) + ' is over '"}),
            ": breaks a rule: 7 is over",
        ),
        (json!({"message": "too many", "messageExpression": "string(self / 0)"}), fixed),
        (json!({"message": "too many", "messageExpression": "' '"}), fixed),
        (json!({"message": "too many", "messageExpression": "'a\\nb'"}), fixed),
        (json!({"message": "too many", "messageExpression": format!("'{}'", "a".repeat(5121))}), fixed),
    ] {
        let mut rule = fields.clone();
        rule["rule"] = "self < 5".into();
        let schema = json!({"type": "integer", "x-kubernetes-validations": [rule]});
        assert_eq!(messages(&run(&schema, VARIABLE, &json!(7), None)), expected, "{fields}");
    }
}

#[test]
fn field_path_moves_a_broken_rule_but_not_a_failing_one() {
    let schema = |rule, path| {
        format!(
            "{{type: object, properties: {{m: {{type: object, additionalProperties: {{type: integer}}}}}},
              x-kubernetes-validations: [{{rule: {rule}, fieldPath: \"{path}\"}}]}}"
        )
    };
    check(&schema("has(self.m)", ".m"), VARIABLE, &[("a field", "", "{}", "$m")]);
    check(&schema("has(self.m)", ".m['a.b']"), VARIABLE, &[("a key", "", "{}", "$m[a.b]")]);
    check(&schema("self.m.a > 1", ".m"), VARIABLE, &[("an error", "", "{}", "$")]);
}
