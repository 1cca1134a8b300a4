use serde_json::{Value, json};

use super::*;
use crate::path::FieldPath;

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
    let forms: [(&str, Vec<u8>); 7] = [
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("byte-order mark", format!("\u{feff}{clean}").into()),
        ("UTF-16", utf16(&clean.replace('\n', "\r\n"))),
        ("markers", format!("---\n# nothing\n---\n{clean}...\n--- # empty\n").into()),
        ("JSON", object.to_string().into()),
        ("List", json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string().into()),
        ("beside Helm values", format!("replicas: 2\nitems: 3\n---\n- op: add\n---\n{clean}").into()),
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
        (format!("l0: &l0 text\n{bomb}"), "limit-exceeded", 13),
    ] {
        let read = read(&format!("{HEAD}---\n{broken}---\n{HEAD}"));
        let faults: Vec<_> = read.faults().iter().map(|f| (&*f.code, f.source.as_ref().unwrap().line)).collect();
        assert_eq!((faults, read.objects().len()), (vec![(code, line)], 2), "{broken}");
    }
}

#[test]
fn json_too_deep_to_parse_is_a_fault_of_the_object() {
    let read = read(&format!(r#"{{"apiVersion":"v1","kind":"A","spec":{}{}}}"#, "[".repeat(9999), "]".repeat(9999)));
    assert_eq!(read.objects()[0].spec(), Value::Null);
    assert!(read.objects()[0].fault().unwrap().message.contains("recursion limit"));
}

#[test]
fn what_kubectl_would_read_otherwise_is_refused() {
    for (yaml, column, cause) in [
        ("spec: 1 # hidden\u{2028}spec: 2", 17, "U+2028"),
        ("spec: 'a\u{85}b'", 9, "U+0085"),
        ("spec: &my.name 1", 7, "anchor"),
        ("spec: [fd00::, a]", 8, "quotes"),
    ] {
        let read = read(&format!("{HEAD}{yaml}"));
        let [fault] = read.faults() else { panic!("{yaml}: {:?}", read.faults()) };
        assert!(fault.message.contains(cause), "{yaml}: {}", fault.message);
        assert_eq!(fault.source.as_ref().map(|at| (at.line, at.column)), Some((5, column)), "{yaml}");
    }
    assert_eq!(spec("spec: [&a_b-1 \"\\u2028 §…\", {\"a\":[b:c]}]"), json!(["\u{2028} §…", {"a": ["b:c"]}]));
}
