use serde_json::json;

use super::*;

#[test]
fn keywords_have_the_meaning_that_kubernetes_gives_them() {
    check(
        Dialect::Resource,
        &[
            ("a fraction is no integer", "{type: integer}", "1.5", "@type"),
            ("a tiny fraction is forgiven", "{type: integer, maximum: 0}", "1.0000000001", "@maximum @format?"),
            ("past 64 bits", "{type: integer}", "9223372036854775808", "@type"),
            ("null has no type", "{type: string}", "null", "@type"),
            ("nullable", "{type: string, nullable: true, minLength: 1}", "null", ""),
            ("null is in no enum", "{type: string, nullable: true, enum: [a, null]}", "null", "@enum"),
            ("null skips branches", "{x-kubernetes-preserve-unknown-fields: true, not: {}}", "null", ""),
            ("int-or-string", "{x-kubernetes-int-or-string: true, pattern: a}", "1", ""),
            (
                "int-or-string takes no boolean",
                "{x-kubernetes-int-or-string: true}",
                "true",
                "@x-kubernetes-int-or-string",
            ),
            ("length counts code points", "{type: string, minLength: 2, maxLength: 2}", "😀😀", ""),
            (
                "every fault at once",
                "{type: string, maxLength: 1, pattern: '^a', format: uri}",
                "bb",
                "@maxLength @pattern @format",
            ),
            ("an exclusive bound", "{type: integer, minimum: 1, exclusiveMinimum: true}", "1", "@minimum"),
            ("an integer meets the whole part of a bound", "{type: number, minimum: 0.5}", "0", ""),
            ("a float meets all of it", "{type: number, minimum: 0.5}", "0.25", "@minimum"),
            ("a decimal multiple", "{type: number, multipleOf: 0.1}", "0.3", ""),
            ("no integer is a multiple of a fraction", "{type: number, multipleOf: 0.5}", "1", "@multipleOf"),
            ("an enum truncates", "{type: number, enum: [1]}", "1.5", ""),
            ("an enum reads an integer as a character", "{x-kubernetes-int-or-string: true, enum: [A]}", "65", ""),
            ("a known format lets a list through", "{type: string, format: uri}", "[]", ""),
            ("an unknown one does not", "{type: string, format: url}", "[]", "@type"),
            (
                "a format in a branch wants a string",
                "{x-kubernetes-int-or-string: true, allOf: [{format: uri}]}",
                "1",
                "@allOf[0].format",
            ),
            ("anyOf", "{type: string, anyOf: [{format: ipv4}, {format: cidr}]}", "10.0.0.0/8", ""),
            ("oneOf with two", "{type: object, oneOf: [{required: [a]}, {required: [b]}]}", "{a: 1, b: 2}", "@oneOf"),
            ("oneOf with none", "{type: object, oneOf: [{required: [a]}, {required: [b]}]}", "{}", "@oneOf"),
            ("not", "{type: string, not: {enum: [a]}}", "a", "@not"),
            ("a closed object", "{type: object, additionalProperties: false}", "{a: 1}", "a@additionalProperties"),
            (
                "paths through lists and maps",
                "{type: array, items: {type: object, additionalProperties: {type: object, required: [b]}}}",
                "[{}, {a: {}}]",
                "[1][a].b@items.additionalProperties.required",
            ),
            ("a server's version is unknown", "{type: integer, format: int32}", "2147483648", "@format?"),
        ],
    );
}

#[test]
fn younger_formats_arrive_by_release() {
    let (name, int32) = ("{type: string, format: k8s-short-name}", "{type: integer, format: int32}");
    check(variable("v1.12"), &[("a name", name, "A", "")]);
    check(variable("v1.13"), &[("a name", name, "A", "@format"), ("a range", int32, "2147483648", "")]);
    check(variable("v1.14"), &[("a range", int32, "2147483648", "@format")]);
}

#[test]
fn a_withheld_secret_neither_passes_nor_fails() {
    let secret = "withheld:sha256:01:23";
    check(
        Dialect::Resource,
        &[
            ("nothing needs the text", "{type: string, format: password}", secret, ""),
            ("a length", "{type: string, maxLength: 3}", secret, "@maxLength?"),
            ("a branch", "{type: string, not: {pattern: '^w'}}", secret, "@not?"),
            ("another branch settles it", "{type: string, anyOf: [{pattern: '^a'}, {}]}", secret, ""),
            ("the type is known", "{type: integer}", secret, "@type"),
        ],
    );
}

#[test]
fn the_deepest_schema_works_and_a_deeper_one_is_refused() {
    let nest = |levels, wrap: fn(Value) -> Value, leaf| (0..levels).fold(leaf, |inner, _| wrap(inner));
    let maps = |levels| {
        nest(levels, |inner| json!({"type": "object", "additionalProperties": inner}), json!({"type": "string"}))
    };
    let levels = crate::MAX_DEPTH - 1;
    let deepest = Schema::new(Node::read(&maps(levels)).unwrap(), Dialect::Resource);
    assert_eq!(deepest.validate(&nest(levels, |inner| json!({"a": inner}), json!(1)), None).len(), 1);
    assert!(Node::read(&maps(levels + 1)).unwrap_err().contains("nested deeper"));
    assert!(
        Node::read(&nest(300, |inner| json!({"allOf": [inner]}), json!({}))).unwrap_err().contains("nested deeper")
    );
}

#[test]
fn defaults_that_multiply_are_refused() {
    let level = |inner| json!({"type": "array", "default": vec![Value::Null; 10], "items": inner});
    let bomb = (0..30).fold(json!({"type": "integer", "default": 1}), |inner, _| level(inner));
    assert!(Node::read(&bomb).unwrap_err().contains("grow past the limit"));
}

#[test]
fn rules_run_unless_the_shape_is_wrong() {
    let text = "{type: integer, minimum: 3, x-kubernetes-validations: [{rule: self % 2 == 1}]}";
    check(
        variable("v1.13"),
        &[
            ("beside a bound", text, "2", "@minimum @x-kubernetes-validations[0]"),
            ("not on another type", text, "a", "@type"),
        ],
    );
}
