//! What admission says of the rules themselves.

use super::*;

#[test]
fn each_field_of_a_rule_is_checked() {
    for (fields, expected) in [
        (json!({"message": "a", "messageExpression": "self.name", "fieldPath": ".proxy['host']"}), ""),
        (json!({"reason": "FieldValueForbidden"}), ""),
        (json!({"rule": " "}), "rule"),
        (json!({"rule": "true\n|| false"}), "message"),
        (json!({"message": "a\nb"}), "message"),
        (json!({"message": "a".repeat(2049)}), "message"),
        (json!({"messageExpression": "self.count"}), "messageExpression"),
        (json!({"messageExpression": "self.nothing"}), "messageExpression"),
        (json!({"reason": "Forbidden"}), "reason"),
        (json!({"fieldPath": "proxy"}), "fieldPath"),
        (json!({"fieldPath": ".proxy.user"}), "fieldPath"),
        (json!({"fieldPath": ".disks[0]"}), "fieldPath"),
    ] {
        let mut schema = with_rule(&SUBJECT["schema"], "true");
        schema["x-kubernetes-validations"][0].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let paths: String = review(&schema, VARIABLE).iter().map(|found| found.path.to_string()).collect();
        assert_eq!(paths.replace("x-kubernetes-validations[0].", ""), expected, "{fields}");
    }
}

#[test]
fn a_rule_needs_a_type_and_old_self_needs_a_place() {
    let grows = with_rule(&json!({"type": "integer"}), "self >= oldSelf");
    for (schema, faults) in [
        (json!({"type": "object", "maxProperties": 9, "additionalProperties": grows}), 0),
        (json!({"type": "array", "maxItems": 9, "items": grows}), 1),
        (with_rule(&json!({"x-kubernetes-preserve-unknown-fields": true}), "true"), 1),
    ] {
        assert_eq!(review(&schema, VARIABLE).len(), faults, "{schema}");
    }
}

#[test]
fn a_variable_that_is_a_list_cannot_have_a_rule_of_its_own() {
    let list = with_rule(&yaml("{type: array, maxItems: 4, items: {type: integer}}"), "size(self) > 1");
    assert!(messages(&review(&list, VARIABLE)).contains("put the rule on `items`"));
    let map = with_rule(&yaml("{type: object, additionalProperties: {type: integer}}"), "size(self) > 1");
    for admitted in [json!({"type": "object", "properties": {"list": list}}), map] {
        assert_eq!(messages(&review(&admitted, VARIABLE)), "");
    }
}

#[test]
fn older_libraries_know_no_bound_for_some_values() {
    let text = yaml("{type: string, maxLength: 16}");
    let either = yaml("{x-kubernetes-int-or-string: true, maxLength: 16}");
    for (fixed_in, schema, rule) in [
        (32, &text, "quantity(self) == quantity('1Gi')"),
        (32, &text, "url(self) == url('https://a.example')"),
        (32, &text, "url(self) != url('https://a.example')"),
        (32, &text, "ip(self) == ip('::1')"),
        (32, &text, "cidr(self) == cidr('::/0')"),
        (34, &either, "self.contains(self)"),
    ] {
        let found = |libraries| messages(&review(&with_rule(schema, rule), Options { libraries, ..VARIABLE }));
        assert!(found(fixed_in - 1).contains("estimated cost"), "{rule}: {}", found(fixed_in - 1));
        assert_eq!(found(fixed_in), "", "{rule}");
    }
}

#[test]
fn the_estimate_grows_with_what_the_schema_leaves_unbounded() {
    let rule = "self.all(x, x.contains('abc'))";
    let list = |bounds: &str, item_bounds: &str| {
        let list = yaml(&format!("{{type: array, items: {{type: string, {item_bounds}}}, {bounds}}}"));
        json!({"type": "object", "properties": {"list": with_rule(&list, rule)}})
    };
    assert_eq!(messages(&review(&list("maxItems: 1000", "maxLength: 1000"), VARIABLE)), "");
    for schema in [list("", "maxLength: 1000"), list("maxItems: 1000", "")] {
        let message = messages(&review(&schema, VARIABLE));
        assert!(message.contains("over the limit of 10000000: simplify it, or set maxItems"), "{message}");
    }
}

#[test]
fn a_rule_is_priced_for_each_time_that_it_can_run() {
    // Reading `self` and comparing it cost 1 each.
    let list = |items: u64| json!({"type": "array", "maxItems": items, "items": with_rule(&json!({"type": "integer"}), "self > 0")});
    assert_eq!([5_000_000, 5_000_001].map(|items| review(&list(items), VARIABLE).len()), [0, 1]);

    let together = |lists: usize| {
        let properties: Value = (0..lists).map(|index| (format!("p{index}"), list(5_000_000))).collect();
        messages(&review(&json!({"type": "object", "properties": properties}), VARIABLE))
    };
    assert_eq!(together(10), "");
    assert!(together(11).starts_with(": has rules that together have an estimated cost of 110000000"));
}
