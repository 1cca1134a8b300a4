//! Where Go's YAML library differs from the specification, or from other parsers.

use serde_json::{Value, json};

use super::{AliasBudget, YamlError, convert, parse_value};

fn in_file(text: &str) -> Result<Value, YamlError> {
    let converted = convert(text, 0..text.len(), &AliasBudget::for_text(text))?;
    Ok(serde_json::from_str(&converted.json).unwrap())
}

#[test]
fn what_kubectl_reads_has_its_value() {
    for (written, meant) in [
        ("\"b\"#comment", json!("b")),
        ("[b]#comment", json!(["b"])),
        (r#""it\'s \x41\u00e9\_""#, json!("it's Aé\u{a0}")),
        ("\"b \\\n   c\n\n d\"", json!("b c\nd")),
        ("'b\nc'", json!("b c")),
        ("[b,\nc]", json!(["b", "c"])),
        ("[fd00::, b:c, -, b: c, ?d]", json!(["fd00::", "b:c", "-", {"b": "c"}, {"d": null}])),
        ("{\"b\":1, c, d:e}", json!({"b": 1, "c": null, "d:e": null})),
        ("\tb\t# comment", json!("b")),
        ("b\n \t\n c", json!("b\nc")),
        ("\n|\n text", json!("text\n")),
        (">\n b\n c\n\n  d\n e\n", json!("b c\n\n d\ne\n")),
        ("|+2\n   b\n\n", json!(" b\n\n")),
        ("|\r\r\n b\r\r\n c\r\r\n", json!("b\nc\n")),
        ("'b\u{85}c\u{2028}d'", json!("b c\u{2028}d")),
        ("1 # comment\u{2028}a: 2", json!(2)),
        ("\n  b:\n    c: 1\n  d e: 2", json!({"b": {"c": 1}, "d e": 2})),
        ("\n  ? b\n  : - c\n  &k on: *k", json!({"b": ["c"], "true": true})),
        ("[&b [&b 1, *b], *b]", json!([[1, 1], 1])),
        ("[-0.0, 8e0, ._5, !!float 1, ! 1, !x 1]", json!([0, 8, "._5", 1, "1", "1"])),
        ("{1e6: b, 0.10: c}", json!({"1e+06": "b", "0.1": "c"})),
    ] {
        assert_eq!(in_file(&format!("a: {written}")).unwrap(), json!({"a": meant}), "{written:?}");
    }
}

#[test]
fn what_kubectl_refuses_is_refused_at_its_place() {
    for (before, from_fault_on, cause) in [
        ("a: \"b", "\\/\"", "escape"),
        ("a: \"", "\\ud83d\\ude00\"", "escape"),
        ("a: [", "::1]", "quotes"),
        ("a: [http://b/", "?c=d, e]", "quotes"),
        ("a: b\n", "\t\nc: d", "tab"),
        ("a: 'b'\n", "\t# comment", "tab"),
        ("-", "\tb", "tab"),
        ("a: |\n", "\tb", "tab"),
        ("a: b", ": c", "quotes"),
        ("a: ", "&my.name 1", "anchor"),
        ("a: ", "*.example.com", "quotes"),
        ("a: ", "@b", "quotes"),
        ("a: ", "!b!c d", "tag"),
        ("a: ", "'b", "never closed"),
        ("a: ", "[b", "never closed"),
        ("a: b", "\x1b", "U+001B"),
        ("a:\n", "[b]", "key"),
        ("a: &l [{}]\n<<: ", "*l", "alias of a list"),
        ("a: &n\n", "*n : b", "null"),
        ("a: !!binary ", "a Gk=", "type"),
        ("", "%YAML 1.1\n", "`%`"),
        (&"k".repeat(1025), ": b", "key"),
    ] {
        let text = format!("{before}{from_fault_on}");
        let error = in_file(&text).expect_err(&text);
        assert!(error.message.contains(cause) && error.offset == before.len(), "{text:?}: {error:?}");
        assert!(parse_value(&text).is_err(), "{text:?}");
    }
}

#[test]
fn text_after_the_value_is_refused_in_a_file_and_dropped_from_a_templates_output() {
    for text in ["  a: 1\nb: 2", "a: 1\n...\nb: 2", "{a: 1}\nb: 2", "{a: 1}}"] {
        assert!(in_file(text).unwrap_err().message.contains("kubectl drops"), "{text:?}");
        assert_eq!(parse_value(text), Ok(json!({"a": 1})), "{text:?}");
    }
    assert_eq!(parse_value("%YAML 1.1\n--- [a]\n--- b"), Ok(json!(["a"])));
    assert!(parse_value("[a]: b").is_err());
}
