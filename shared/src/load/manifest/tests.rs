use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::*;

const HEAD: &str = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\n";

fn read(text: &str) -> Manifests {
    Manifests::read("in.yaml", text.into())
}

fn spec(yaml: &str) -> Value {
    let read = read(&format!("{HEAD}{yaml}"));
    assert_eq!(read.faults(), []);
    read.objects()[0].spec()
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    for (written, meant) in [
        ("y", json!(true)),
        ("off", json!(false)),
        ("yEs", json!("yEs")),
        ("'yes'", json!("yes")),
        ("0644", json!(420)),
        ("089", json!(89)),
        ("0x1F", json!(31)),
        ("1_000", json!(1000)),
        ("1.30", json!(1.3)),
        ("1.0", json!(1)),
        ("1e3", json!(1000)),
        ("-.5", json!(-0.5)),
        ("1.2.3", json!("1.2.3")),
        ("+inf", json!("+inf")),
        ("12:30", json!("12:30")),
        ("2024-01-02", json!("2024-01-02")),
        ("!!str 12", json!("12")),
        ("!!binary aGk=", json!("hi")),
        ("{on: 1, 2: b}", json!({"true": 1, "2": "b"})),
        ("{a: 1, a: 2}", json!({"a": 2})),
        ("|\n  text", json!("text\n")),
    ] {
        assert_eq!(spec(&format!("spec: {written}")), meant, "{written}");
    }
}

#[test]
fn merge_keys_follow_their_place_in_the_mapping() {
    let anchors = "x: &x {a: 1, b: 1}\nz: &z {b: 2, c: 2}\nnone: &none {}\n";
    for (written, meant) in [
        ("{<<: *x, a: 9}", json!({"a": 9, "b": 1})),
        ("{a: 9, <<: *x}", json!({"a": 1, "b": 1})),
        ("{<<: [*x, *z]}", json!({"a": 1, "b": 1, "c": 2})),
        ("{k: 1, <<: *none, l: *none}", json!({"k": 1, "l": {}})),
        ("{<<: &inline {q: 1}, r: *inline}", json!({"q": 1, "r": {"q": 1}})),
    ] {
        assert_eq!(spec(&format!("{anchors}spec: {written}")), meant, "{written}");
    }
}

#[test]
fn a_templates_output_keeps_its_missing_newline() {
    assert_eq!(parse_yaml("content: |\n  text"), Ok(json!({"content": "text"})));
    assert_eq!(parse_yaml(""), Ok(Value::Null));
}

#[test]
fn every_way_of_saving_gives_the_same_objects() {
    let clean = format!("{HEAD}spec:\n  text: |\n    é\n    b\n");
    let object = read(&clean).objects()[0].parse();
    let utf16 = |text: &str| [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let forms: [(&str, Vec<u8>); 6] = [
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("byte-order mark", format!("\u{feff}{clean}").into()),
        ("UTF-16", utf16(&clean.replace('\n', "\r\n"))),
        ("markers", format!("---\n# nothing\n---\n{clean}...\n--- # empty\n").into()),
        ("JSON", object.to_string().into()),
        ("List", json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string().into()),
    ];
    for (form, bytes) in forms {
        let read = Manifests::read("in", bytes);
        assert_eq!(read.faults(), [], "{form}");
        assert_eq!(
            read.objects().iter().map(|o| o.parse()).collect::<Vec<_>>(),
            std::slice::from_ref(&object),
            "{form}"
        );
    }
}

#[test]
fn items_of_a_typed_list_take_its_type() {
    let read = read(r#"{"kind":"NodeList","apiVersion":"v1","metadata":{},"items":[{"metadata":{"name":"n"}}]}"#);
    assert_eq!(read.objects()[0].parse(), json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}}));
}

#[test]
fn values_are_traced_to_line_and_column() {
    let yaml =
        format!("# é\n---\n{HEAD}base: &base\n  size: 3\nspec:\n  <<: *base\n  list:\n  - name: é\n    value: 7\n");
    let json = "{\"apiVersion\": \"v1\", \"kind\": \"Thing\",\n \"spec\": {\"é\": 1, \"size\": 3}}";
    for (text, path, place) in [
        (&*yaml, FieldPath::of("spec.list").key("é").field("value"), (13, 5, 8)),
        (&*yaml, FieldPath::of("spec.size"), (8, 3, 7)),
        (&*yaml, FieldPath::of("spec.list").index(0).field("absent"), (12, 5, 7)),
        (json, FieldPath::of("spec.size"), (2, 19, 9)),
    ] {
        let source = read(text).objects()[0].locate(&path).unwrap();
        assert_eq!((source.line, source.column, source.snippet.unwrap().length), place, "{path}");
    }
}

#[test]
fn a_broken_document_is_placed_and_the_others_are_read() {
    let bomb: String = (1..10).map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9))).collect();
    for (broken, code, line) in [
        ("a: 1\n b: [\n".to_string(), "unreadable-document", 7),
        ("a: .inf\n".into(), "unreadable-document", 6),
        ("a: *nowhere\n".into(), "unreadable-document", 6),
        ("a: &a [*a]\n".into(), "unreadable-document", 6),
        ("a: {{ .Values.a }}\n".into(), "unreadable-document", 6),
        ("a: 1\n...\nb: 2\n".into(), "unreadable-document", 8),
        ("kind: Cluster\nmetadata: {name: a}\n".into(), "unreadable-document", 6),
        ("apiVersion: v1\nkind: A\nmetadata:\n  name: 12\n".into(), "unreadable-document", 9),
        (format!("a: {}{}\n", "[".repeat(121), "]".repeat(121)), "limit-exceeded", 6),
        (format!("l0: &l0 text\n{bomb}"), "limit-exceeded", 10),
    ] {
        let read = read(&format!("{HEAD}---\n{broken}---\n{HEAD}"));
        let faults: Vec<_> = read.faults().iter().map(|f| (&*f.code, f.source.as_ref().unwrap().line)).collect();
        assert_eq!((faults, read.objects().len()), (vec![(code, line)], 2), "{broken}");
    }
}

#[test]
fn json_that_does_not_parse_is_a_fault_before_any_rule_reads_it() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for (spec, cause) in [
        (nested(126), ""),
        (nested(127), "recursion limit"),
        (nested(9999), "recursion limit"),
        ("1e999".into(), "out of range"),
        ("9".repeat(310), "out of range"),
        (r#""\ud83d\ude00""#.into(), ""),
        (r#""\ud83d""#.into(), "hex escape"),
        (r#"{"\uDE00": 1}"#.into(), "surrogate"),
    ] {
        let json = format!(r#"{{"apiVersion":"v1","kind":"A","spec":{spec}}}"#);
        let page = super::Page::read(format!(r#"{{"kind":"List","metadata":{{}},"items":[{json}]}}"#).into()).unwrap();
        for object in [&read(&json).objects()[0], &page.objects[0]] {
            let fault = object.fault().map(|fault| fault.message).unwrap_or_default();
            assert!(fault.contains(cause) && fault.is_empty() == cause.is_empty(), "{spec}: {fault}");
            assert_eq!(object.parse()["spec"].is_null(), !cause.is_empty(), "{spec}");
        }
    }
}

/// The line of the only fault, which must name `cause` and quote nothing.
fn line_of_fault(text: &str, cause: &str) -> usize {
    let read = read(text);
    let [fault] = read.faults() else { panic!("{text}: {:?}", read.faults()) };
    let source = fault.source.as_ref().unwrap();
    assert!(fault.message.contains(cause) && source.snippet.is_none(), "{text}: {fault:?}");
    source.line
}

#[test]
fn whole_numbers_in_json_are_integers_and_keep_their_places() {
    let json = "{\"kind\": \"AList\", \"apiVersion\": \"v1\", \"items\": [\n\
        {\"spec\": {\"a\": [8.0, 8e0, 1E3, 80e-1, -0, -0.0, -2.0, 0.5, 1e30, \"8.0\", \"\\\"1.0\"],\n\"b\": 1e3, \"c\": 2}}]}";
    let object = read(json).objects()[0].clone();
    assert_eq!(object.spec()["a"], json!([8, 8, 1000, 8, 0, 0, -2, 0.5, 1e30, "8.0", "\"1.0"]));
    for (path, place) in [("spec.b", (3, 1, 8)), ("spec.c", (3, 11, 6))] {
        let source = object.locate(&FieldPath::of(path)).unwrap();
        assert_eq!((source.line, source.column, source.snippet.unwrap().length), place, "{path}");
    }
}

#[test]
fn a_fragment_is_a_fault_only_beside_objects_or_when_it_is_meant_for_one() {
    for fragment in ["  variables: []", "- name: a", "text", "{}", "kind: A", "items: [1]"] {
        assert_eq!(line_of_fault(&format!("{HEAD}---\n{fragment}\n"), "stray"), 6);
        assert_eq!(read(fragment).faults(), [], "{fragment}");
    }
    for (text, cause) in [
        ("apiversion: v1\nKind: A\nmetadata: {name: a}", "no apiVersion"),
        ("apiVersion: v1\nkind: 5\nspec: {}", "no kind"),
        ("apiVersion: v1\nitems:\n- {apiVersion: v1, kind: A}", "cut short"),
        ("{apiVersion: v1, kind: List, items: {kind: A}}", "not a list"),
        ("{apiVersion: v1, kind: List, items: [{name: a}]}", "item of a List"),
        (r#"{"apiVersion": "v1", "kind": "A"} {"replicas": 1}"#, "no apiVersion and kind"),
    ] {
        assert_eq!(line_of_fault(text, cause), 1, "{text}");
    }
}

#[test]
fn objects_that_run_into_one_are_a_fault() {
    for (text, line) in [
        (format!("{HEAD}{}", HEAD.replace(": a", ": b")), 5),
        (format!("{HEAD}spec: 1\nmetadata: {{name: b}}\nspec: 2\n"), 6),
        (format!("{HEAD}kind: Other\n"), 5),
        ("kind: List\nitems: []\nitems: []\n".into(), 3),
        ("kind: List\nitems:\n- kind: A\n  metadata: {name: a}\n  kind: A\n  metadata: {name: b}\n".into(), 5),
        ("{\"kind\": \"A\", \"metadata\": {},\n\"kind\": \"A\", \"metadata\": {}}".into(), 2),
    ] {
        assert_eq!(line_of_fault(&text, "two objects"), line, "{text}");
    }
    let copied = "kind: List\nitems:\n- &a {apiVersion: v1, kind: A, metadata: {name: a}}\n\
        - {<<: *a, kind: B, metadata: {name: b}}";
    let read = read(copied);
    assert_eq!((read.objects().len(), read.faults(), &*read.repeated_keys), (2, &[][..], &[][..]));
}

#[test]
fn an_overridden_key_is_a_warning_with_both_lines() {
    let json = "{\"apiVersion\": \"v1\", \"kind\": \"A\", \"spec\": [0, {\"a\": 1.0,\n\"\\u0061\": 2}]}";
    for (text, expected) in [
        (format!("{HEAD}spec:\n  b: [{{}}]\n  c:\n  - a: 1\n    z: 1\n    a: 2\n"), vec![("spec.c[0].a", 8, 10)]),
        (format!("{HEAD}spec: 1\nspec: 2\nspec: 3\n"), vec![("spec", 5, 6), ("spec", 6, 7)]),
        (format!("{HEAD}x: &x {{a: 1}}\nspec:\n  a: 2\n  <<: *x\n"), vec![("spec.a", 7, 5)]),
        (format!("{HEAD}x: &x {{a: 1, a: 2}}\nspec: [*x, *x]\n"), vec![("x.a", 5, 5)]),
        (format!("{HEAD}x: &x {{a: 1}}\nspec: {{<<: *x, a: 2, same: 1, same: 1}}\n"), vec![]),
        (json.into(), vec![("spec[1].a", 1, 2)]),
    ] {
        let warnings = read(&text).repeated_keys;
        let places = warnings.iter().map(|warning| {
            let (first, second) = (warning.source.as_ref().unwrap(), &warning.related[0].source);
            assert_eq!((&first.snippet, &second.snippet), (&None, &None));
            (warning.path.as_deref().unwrap(), first.line, second.line)
        });
        assert_eq!(places.collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn a_merge_conflict_is_named_at_its_first_marker() {
    for (text, line) in [
        (format!("{HEAD}<<<<<<< HEAD\nspec: 1\n=======\nspec: 2\n>>>>>>> theirs\n"), 5),
        (format!("{HEAD}spec: |\n  a\n=======\n  b\n"), 7),
        (format!("<<<<<<< HEAD\n---\n{HEAD}"), 1),
        ("{\n<<<<<<< HEAD\n\"a\": 1\n=======\n\"a\": 2\n>>>>>>> theirs\n}".into(), 2),
    ] {
        assert_eq!(line_of_fault(&text, "merge-conflict marker"), line, "{text}");
    }
    assert_eq!(spec("spec: |\n  =======\n"), "=======\n");
}
