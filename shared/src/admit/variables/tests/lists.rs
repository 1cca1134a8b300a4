//! Lists of values against the definitions of a class.

use super::*;
use crate::admit::variables::INLINE;
use crate::base::json::Json;

/// Rows of label, `spec.topology` and the issues that it raises.
fn check(release: &str, list: &str, rows: &[(&str, &str, &str)]) {
    let definitions = definitions(release, list);
    for (label, topology, expected) in rows {
        assert_eq!(summary(&definitions.admit(&mut cluster(topology), None)), *expected, "{label} in {release}");
    }
}

fn check_defaulted(release: &str, list: &str, topology: &str, expected: &str) {
    let mut defaulted = cluster(topology);
    assert_eq!(summary(&definitions(release, list).admit(&mut defaulted, None)), "");
    assert_eq!(defaulted, cluster(expected));
}

#[test]
fn names_must_be_defined_present_and_unique() {
    let list = "[{name: cpu, required: true, schema: {type: integer, minimum: 1}},
        {name: zone, required: true, schema: {type: string, minLength: 1}},
        {name: side, required: true, schema: {type: string, enum: [north, south]}}]";
    let all = "{name: cpu, value: 1}, {name: zone, value: a}, {name: side, value: north}";
    let overriding =
        |overrides| format!("workers: {{machineDeployments: [{{name: md, variables: {{overrides: [{overrides}]}}}}]}}");
    for release in ["v1.7", "v1.14"] {
        check(
            release,
            list,
            &[
                ("all given", &format!("variables: [{all}]"), ""),
                (
                    "one absent",
                    "variables: [{name: zone, value: a}, {name: side, value: north}]",
                    "missing-variable variables",
                ),
                (
                    "overrides need not be complete",
                    &format!("{{variables: [{all}], {}}}", overriding("{name: zone, value: b}")),
                    "",
                ),
                (
                    "a repeat",
                    &format!("variables: [{all}, {{name: cpu, value: 2}}]"),
                    "duplicate-variable variables[3]",
                ),
                (
                    "everything in one run",
                    &format!(
                        "{{variables: [{{name: zone, value: ''}}, {{name: sid, value: north}}], {}}}",
                        overriding("{name: cpu, value: 0}")
                    ),
                    "missing-variable variables; missing-variable variables; invalid-value variables[zone].value; \
                 unknown-variable variables[sid]; invalid-value workers.machineDeployments[md].variables.overrides[cpu].value",
                ),
            ],
        );
        check(
            release,
            "[]",
            &[("nothing is defined", "variables: [{name: a, value: 1}]", "unknown-variable variables[a]")],
        );
    }
}

#[test]
fn definition_from_selects_in_v1_7() {
    let bare = "variables: [{name: v, value: 1}]";
    let from_patch = "variables: [{name: v, value: 1, definitionFrom: p}]";
    let both = |inline, patch| {
        format!(
            "variables: [{{name: v, value: {inline}, definitionFrom: inline}}, {{name: v, value: {patch}, definitionFrom: p}}]"
        )
    };
    let pair = |required, inline| {
        format!(
            "[{{name: v, required: {required}, schema: {{type: {inline}}}}}, {{name: v, required: {required}, from: p, schema: {{type: integer}}}}]"
        )
    };
    check(
        "v1.7",
        &pair(true, "integer"),
        &[("one value serves agreeing definitions", bare, ""), ("or one each", &both("2", "1"), "")],
    );
    check(
        "v1.7",
        &pair(false, "integer"),
        &[(
            "with and without a source",
            "variables: [{name: v, value: 1}, {name: v, value: 2, definitionFrom: p}]",
            "duplicate-variable variables[1]",
        )],
    );
    check(
        "v1.7",
        "[{name: v, schema: {type: string}}]",
        &[("no such source", from_patch, "invalid-definition-from variables[v].definitionFrom")],
    );
    check(
        "v1.7",
        "[{name: v, from: p, schema: {type: integer}}]",
        &[(
            "the same source twice",
            "variables: [{name: v, value: 1, definitionFrom: p}, {name: v, value: 2, definitionFrom: p}]",
            "duplicate-variable variables[1]",
        )],
    );
    check(
        "v1.7",
        &pair(false, "string"),
        &[
            ("each value fits its own definition", &both("one", "1"), ""),
            ("swapped", &both("1", "one"), "invalid-value variables[v].value; invalid-value variables[1].value"),
            ("a conflict needs a source", bare, "conflicting-definitions variables[v]"),
        ],
    );
    check(
        "v1.7",
        &pair(true, "string"),
        &[("each required definition needs a value", from_patch, "missing-variable variables")],
    );
    check(
        "v1.7",
        "[{name: v, from: p, required: true, schema: {type: integer}}, {name: v, from: q, schema: {type: integer}}]",
        &[("an optional one does not", from_patch, "")],
    );
    check(
        "v1.8",
        &pair(false, "integer"),
        &[("then it is refused", from_patch, "invalid-definition-from variables[v].definitionFrom")],
    );
    check("v1.11", &pair(false, "integer"), &[("then ignored", from_patch, "")]);
    check(
        "v1.8",
        &pair(false, "string"),
        &[("and an unused conflict is fatal", "{}", "conflicting-definitions variables")],
    );
}

#[test]
fn defaults() {
    let list = "[{name: size, required: true, schema: {type: integer, default: 3}},
        {name: disk, schema: {type: object, properties: {gib: {type: integer, default: 20}}}},
        {name: big, schema: {type: integer}},
        {name: empty, schema: {type: string, default: ''}}]";
    let created = "{name: empty, value: ''}, {name: size, value: 3}";
    check_defaulted("v1.13", list, "{}", &format!("variables: [{created}]"));
    check_defaulted(
        "v1.13",
        list,
        "variables: [{name: big, value: 1234567890123456789}]",
        &format!("variables: [{{name: big, value: 1234567890123456800}}, {created}]"),
    );
    let overrides = |control_plane: &str, pool: &str| {
        let of = |value| format!("variables: {{overrides: [{{name: disk, value: {value}}}]}}");
        format!(
            "{{variables: [{created}], controlPlane: {{{}}}, workers: {{machinePools: [{{name: p, {}}}]}}}}",
            of(control_plane),
            of(pool)
        )
    };
    check_defaulted("v1.7.3", list, &overrides("{}", "{}"), &overrides("{gib: 20}", "{gib: 20}"));
    check_defaulted("v1.7.2", list, &overrides("{}", "{}"), &overrides("{}", "{gib: 20}"));
    check_defaulted(
        "v1.7",
        "[{name: v, schema: {type: integer, default: 1}}, {name: v, from: p, schema: {type: integer, default: 2}}]",
        "{}",
        "variables: [{name: v, value: 1, definitionFrom: inline}, {name: v, value: 2, definitionFrom: p}]",
    );
}

#[test]
fn definitions_conflict_on_any_difference_but_a_zero_value() {
    for (other, conflicts) in [
        ("required: false, schema: {type: string, uniqueItems: false, title: ignored}, metadata: {}", false),
        ("required: true, schema: {type: string}", true),
        ("schema: {type: string, description: more}", true),
        ("schema: {type: string}, deprecatedV1Beta1Metadata: {labels: {a: b}}", true),
    ] {
        let definitions =
            definitions("v1.14", &format!("[{{name: v, schema: {{type: string}}}}, {{name: v, from: p, {other}}}]"));
        assert_eq!(definitions.conflicts() == ["v"], conflicts, "{other}");
    }
}

#[test]
fn the_status_counts_only_for_patches_that_discover() {
    let release = "v1.13".parse().unwrap();
    let unknown = || cluster("variables: [{name: v, value: 1}]");
    let mut class = class("[{name: v, from: p, schema: {type: integer}}]");
    let recorded = Definitions::of_class(&class, release);
    assert!(recorded.is_complete() && recorded.is_defined_by("v", "p") && !recorded.is_defined_by("v", INLINE));

    class["status"]["variables"][0]["definitions"][0]["from"] = INLINE.into();
    let undiscovered = Definitions::of_class(&class, release);
    assert!(!undiscovered.is_complete());
    assert_eq!(summary(&undiscovered.admit(&mut unknown(), None)), "not-checked variables[v]");

    class.take_at("spec.patches");
    assert_eq!(
        summary(&Definitions::of_class(&class, release).admit(&mut unknown(), None)),
        "unknown-variable variables[v]"
    );
}

#[test]
fn issues_lead_to_the_place_in_the_class() {
    let class = class(
        "[{name: proxy, schema: {type: object, properties: {port: {type: integer, maximum: 9}}}},
        {name: region, from: p, schema: {type: string, minLength: 5}}]",
    );
    let mut cluster =
        cluster("variables: [{name: proxy, value: {port: 10}}, {name: region, value: a}, {name: regoin, value: a}]");
    let issues = Definitions::of_class(&class, "v1.13".parse().unwrap()).admit(&mut cluster, None);
    let related: Vec<&Value> =
        issues.iter().map(|issue| issue.related.as_ref().unwrap().0.get(&class).unwrap()).collect();
    assert_eq!(json!(related), json!([9, 5, "region"]));
    assert_eq!(issues[0].message, "proxy.port must be at most 9");
    assert_eq!(issues[2].help.as_deref(), Some(r#"did you mean "region"?"#));
}

#[test]
fn old_self_is_the_value_in_the_same_list() {
    let list = "[{name: v, schema: {type: integer, default: 1, x-kubernetes-validations: [{rule: self >= oldSelf}]}}]";
    let topology = |value, worker, overridden| {
        let workers = format!(
            "machineDeployments: [{{name: {worker}, variables: {{overrides: [{{name: v, value: {overridden}}}]}}}}]"
        );
        cluster(&format!("{{variables: [{{name: v, value: {value}}}], workers: {{{workers}}}}}"))
    };
    let old = topology(5, "a", 3);
    for (label, release, mut new, expected) in [
        ("an override is not held to the Cluster's value", "v1.8", topology(6, "a", 4), ""),
        ("the value shrinks", "v1.8", topology(4, "a", 3), "failed-rule variables[v].value"),
        (
            "the override shrinks",
            "v1.8",
            topology(5, "a", 2),
            "failed-rule workers.machineDeployments[a].variables.overrides[v].value",
        ),
        ("another worker has no old value", "v1.8", topology(5, "b", 2), ""),
        ("removing it brings the default back", "v1.8", cluster("{}"), "failed-rule variables[v].value"),
        ("rules are dropped", "v1.7", topology(4, "a", 2), ""),
    ] {
        assert_eq!(summary(&definitions(release, list).admit(&mut new, Some(&old))), expected, "{label}");
    }
}
