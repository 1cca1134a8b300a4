//! Layouts and formats, on reports that are written out here.

mod html;

use anstream::adapter::strip_str;
use capi_check::report::{Command, Report};
use serde_json::{Value, from_value, json};

use super::escape::is_hazard;
use super::*;

/// Everything that could end a quote, a tag, a fence or a line, or act on a terminal.
const HOSTILE: &str = "x\u{1b}[2J\u{9b}1m\u{7}\r\n```\n</details><script>]]>|`@all [a](b) {0}&amp;\u{202e}\0\t'\"y";

const HINTS: Hints = Hints {
    verbose: "verbose=true",
    text: "format=text",
    capi_version: "capiVersion",
    approve: "approve=",
    write: "write=true",
    gate: |gate| gate.replace("--max-replace ", "maxReplace="),
};
const BRIEF: Detail = Detail { is_full: false, hints: &HINTS };
const FULL: Detail = Detail { is_full: true, hints: &HINTS };

#[derive(Clone, Copy, Debug)]
enum Format {
    Text,
    Json,
    Yaml,
    Markdown,
    Html,
    Sarif,
    Junit,
}

impl Format {
    const ALL: &[Self] = &[Self::Text, Self::Json, Self::Yaml, Self::Markdown, Self::Html, Self::Sarif, Self::Junit];

    fn show(self, report: &Report, detail: Detail) -> String {
        match self {
            Self::Text if report.command == Command::Render => objects(report).unwrap(),
            Self::Text => text(report, detail),
            Self::Json => {
                let mut bytes = Vec::new();
                write_json(&mut bytes, report).unwrap();
                assert_eq!(bytes, json(report).unwrap().as_bytes());
                String::from_utf8(bytes).unwrap()
            }
            Self::Yaml => yaml(report).unwrap(),
            Self::Markdown => markdown(report, detail),
            Self::Html => crate::html(report, detail).unwrap(),
            Self::Sarif => sarif(report, detail, OneFile).unwrap(),
            Self::Junit => junit(report, detail).unwrap(),
        }
    }
}

struct OneFile;

impl Places for OneFile {
    fn of(&mut self, _: &str) -> Place {
        Place::Exact("a.yaml".into())
    }

    fn home_or(&self, _: &str) -> String {
        "a.yaml".into()
    }
}

fn report(fields: Value) -> Report {
    let summary = json!({"keep": 0, "replace": 0, "delete": 0, "held": 0, "unknown": 0, "create": 0,
        "errors": 0, "warnings": 0});
    let mut report = json!({"apiVersion": "capi-check/v1", "kind": "Report", "command": "plan", "admitted": true,
        "capiVersion": "v1.13.4", "summary": summary});
    report.as_object_mut().unwrap().extend(from_value::<serde_json::Map<_, _>>(fields).unwrap());
    from_value(report).unwrap()
}

fn replaced(cluster: &str, owner: &str, from: Value, to: Value) -> Value {
    json!({"namespace": "ns", "name": format!("{owner}-0"), "cluster": cluster, "action": "replace",
        "owner": {"kind": "MachineDeployment", "name": owner},
        "reasons": [{"code": "version-changed", "message": "it differs", "changes": [{"path": "field", "from": from,
            "to": to, "cause": {"patch": "audit", "variables": ["backups"],
                "source": {"file": format!("{cluster}.yaml"), "line": 3, "column": 1}}}]}]})
}

fn shown(format: Format, report: &Report) -> String {
    format.show(report, BRIEF)
}

fn change(from: Value, to: Value) -> String {
    shown(Format::Text, &report(json!({"machines": [replaced("shop", "web", from, to)]})))
}

/// A report with `text` in every place that a user's text can reach.
fn saturated(text: &str) -> Report {
    let source = json!({"file": text, "line": 1, "column": 2, "snippet": {"text": text, "length": 9}});
    let object = json!({"apiVersion": text, "kind": text, "namespace": text, "name": text});
    let cause = json!({"template": text, "patch": text, "variables": [text], "source": source});
    let changes =
        json!([{"path": text, "from": text, "to": {text: [text]}, "cause": cause}, {"path": text, "to": text}]);
    let finding = json!({"code": "not-checked", "severity": "error", "message": text, "help": text, "object": object,
        "path": text, "source": source, "related": [{"message": text, "path": text, "source": source}]});
    report(json!({
        "capiVersion": text,
        "assumptions": [text, "```"],
        "gates": [{"gate": text, "crossed": true, "message": text}],
        "findings": [finding, finding],
        "clusters": [{"namespace": text, "name": text}],
        "machines": [{"namespace": text, "name": text, "cluster": text, "owner": {"kind": text, "name": text},
            "action": "held", "reasons": [{"code": text, "message": text, "changes": changes}]}],
        "timeline": [{"namespace": text, "cluster": text, "stage": 2, "owner": {"kind": text, "name": text},
            "version": text, "create": 1, "delete": 1, "updateInPlace": 0, "hold": {"code": text, "message": text}}],
        "totals": {"spareHosts": 1, "lowerBound": text,
            "templates": [{"namespace": text, "kind": text, "name": text, "spareHosts": 1}],
            "clusters": [{"namespace": text, "cluster": text, "stages": 2, "provision": 1, "extraHosts": 1, "spareHosts": 1,
                "pools": [{"owner": {"kind": text, "name": text}, "machines": 2, "lowestAvailable": 1}]}]},
        "updates": [{"object": object, "action": "update", "changes": changes},
            {"object": object, "action": "create", "cluster": text, "role": text}],
        "objects": [{"cluster": text, "role": text, "object": {"apiVersion": "v1", "kind": "Any",
            "metadata": {"name": text}, "data": {text: text}}}],
    }))
}

#[test]
fn a_group_of_clusters_is_told_once() {
    let machine = |cluster: &str, suffix: &str, to| {
        replaced(cluster, &format!("{cluster}-web-{suffix}"), json!(format!("{cluster}-{suffix}")), json!(to))
    };
    let machines = [machine("east", "x7k2p", "20"), machine("north", "b4cd5", "30"), machine("west", "zz9qq", "20")];
    let tally = json!({"keep": 0, "replace": 2, "delete": 0, "held": 0, "unknown": 0, "scheduled": 0});
    let clusters = ["east", "west"].map(|name| json!({"namespace": "ns", "name": name}));
    // A Cluster that no group names is still shown.
    let report = report(json!({"machines": machines, "groups": [{"clusters": clusters, "machines": tally}]}));
    let expected = r#"
ns/east, and 1 cluster with the same result
  MachineDeployment east-web-x7k2p   replace 1 of 1
    it differs [version-changed]
    ~ field: "east-x7k2p" → "20"
      from patch "audit" ← variable backups (east.yaml:3)
  also ns/west

ns/north
"#;
    let text = shown(Format::Text, &report);
    assert!(text.contains(expected), "{text}");

    let verbose = Format::Text.show(&report, FULL);
    assert!(verbose.contains("\nns/west\n") && verbose.contains("Machine west-web-zz9qq-0"), "{verbose}");
}

#[test]
fn a_change_shows_where_its_values_differ() {
    let long = |end| json!(format!("{}{end}", "-".repeat(200)));
    let cases = [
        ("types", json!("10"), json!(10), "~ field: \"10\" → 10\n"),
        ("added", Value::Null, json!(true), "+ field: true\n"),
        ("removed", json!([]), Value::Null, "- field: []\n"),
        ("the end of a long string", long("old"), long("new"), "--old\" → …--"),
        ("one line of many", json!("a\nb\nc\n"), json!("a\nB\nc\n"), "  2 - b\n        2 + B\n"),
        ("a final newline", json!("a\nb\n"), json!("a\nb"), "  2 - b\\n\n        2 + b\n"),
        ("line endings", json!("a\nb\n"), json!("a\r\nb\n"), "  1 - a\n        1 + a\\r\n"),
        ("a long list", json!([long("a"), "kept"]), json!([long("a"), "new", "kept"]), "field:\n      + - new\n"),
    ];
    for (label, from, to, expected) in cases {
        let text = change(from, to);
        assert!(text.contains(expected), "{label}:\n{text}");
    }
}

#[test]
fn no_format_lets_users_text_act_on_a_terminal() {
    let mut report = saturated(HOSTILE);
    for command in [Command::Plan, Command::Render] {
        report.command = command;
        for format in Format::ALL {
            for detail in [BRIEF, FULL] {
                let text = format.show(&report, detail);
                assert_eq!(text.chars().find(|it| *it != '\n' && is_hazard(*it)), None, "{format:?}:\n{text}");
                assert!(text.contains("script"), "{format:?} drops the text");
            }
        }
    }
    // Taking our colours out would take the user's out too, so this looks before that happens.
    let coloured = coloured(&saturated(HOSTILE), FULL, 80);
    assert!(coloured.contains("\u{1b}[1m") && !coloured.contains("\u{1b}[2J") && !coloured.contains('\u{9b}'));
}

#[test]
fn invisible_characters_are_spelled_out_in_every_format() {
    for invisible in ['\u{ad}', '\u{200d}', '\u{2060}', '\u{2028}', '\u{2029}', '\u{feff}', '\u{ffff}', '\u{e0041}'] {
        let report = saturated(&format!("a{invisible}b"));
        for format in Format::ALL {
            assert!(!shown(*format, &report).contains(invisible), "{format:?} keeps {invisible:?}");
        }
        assert!(shown(Format::Text, &report).contains(&format!("a{}b", invisible.escape_unicode())));
        assert!(shown(Format::Yaml, &report).contains("\nkind: Report\n"), "{invisible:?} turns YAML into JSON");
    }
}

#[test]
fn wide_characters_are_cut_and_wrapped_by_columns() {
    assert_eq!(escape::cut("界界界", 6), "界界界");
    assert_eq!(escape::cut("界界界界", 6), "界界…");
    assert_eq!(escape::cut(&"\u{301}".repeat(99), 3), "\u{301}\u{301}…");
    let text = change(json!(format!("{}old", "界".repeat(35))), json!(format!("{}new", "界".repeat(35))));
    assert!(text.contains("界old\" → …界") && text.contains("界new\"\n"), "{text}");

    let line = Line::at(2).toned(Tone::Added, "界界 界界 ").plain("界界 a-very-long-name-stays whole");
    assert_eq!(
        strip_str(&line.coloured(12)).to_string(),
        "  界界 界界\n    界界\n    a-very-long-name-stays\n    whole"
    );
}

#[test]
fn json_and_yaml_read_back_as_the_report() {
    let tricky = ["on", "N", "0644", "1e3", "1_000", "~", "", " a ", "a\n", "a\n\n", " a\nb", "- a", "a: b", "#", "<<"];
    let invisible = ["a\u{200d}b", "'\u{2060}\n\u{e0041}\n", "\\x01\u{ad}\u{1}\u{ad}\\\u{ad}"];
    for text in
        tricky.into_iter().chain(invisible).chain([HOSTILE, "\u{85}", "2031-01-01", "0x1F", ".inf", "a\n---\nb"])
    {
        let report = saturated(text);
        let expected = serde_json::to_value(&report).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&shown(Format::Json, &report)).unwrap(), expected, "{text:?}");
        assert_eq!(serde_saphyr::from_str::<Value>(&shown(Format::Yaml, &report)).unwrap(), expected, "{text:?}");

        // The core reads YAML as kubectl does.
        let stream = objects(&report).unwrap();
        let read = capi_check::Manifests::read("rendered", stream.clone().into());
        assert_eq!(read.objects().first().map(|object| object.name()), Some(text), "{stream}");
    }
}

#[test]
fn markdown_keeps_users_text_inside_code() {
    let markdown = shown(Format::Markdown, &saturated(HOSTILE));
    let mut fence = None;
    for line in markdown.lines() {
        let summary = line.strip_prefix("<details><summary><code>").and_then(|it| it.strip_suffix("</code></summary>"));
        match (fence, summary) {
            (Some(open), _) if line.trim().starts_with(open) && line.trim().trim_matches('`').is_empty() => {
                fence = None
            }
            (Some(_), _) => {}
            (None, Some(summary)) => assert!(!summary.contains(['<', '>']), "{line}"),
            (None, None) if line.starts_with("```") => fence = Some(line.strip_suffix("text").expect(&markdown)),
            (None, None) => assert!(!line.contains("script"), "{line}"),
        }
    }
    assert_eq!(fence, None);
}

#[test]
fn markdown_fits_a_comment_and_keeps_both_findings_and_machines() {
    for (clusters, letters) in [(1, 200_000), (600, 1), (40, 3_000)] {
        let text = |number: usize| format!("{number}{}", "界<".repeat(letters));
        let machines: Vec<_> = (0..clusters).map(|at| replaced(&text(at), "web", json!(1), json!(at))).collect();
        let finding = |at| json!({"code": "not-checked", "severity": "warning", "message": text(at), "help": text(at)});
        let report = report(json!({"machines": machines, "findings": (0..clusters).map(finding).collect::<Vec<_>>()}));
        for detail in [BRIEF, FULL] {
            let markdown = Format::Markdown.show(&report, detail);
            assert!(markdown.len() < 65_400, "{clusters} clusters take {} bytes", markdown.len());
            assert!(markdown.contains("<code>warning[") && markdown.contains("<code>ns/"), "{clusters} clusters");
            assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
        }
    }
}

#[test]
fn sarif_points_at_the_place_and_describes_every_rule() {
    let sarif: Value = serde_json::from_str(&shown(Format::Sarif, &saturated("a b/{0}#.yaml"))).unwrap();
    let run = &sarif["runs"][0];
    let ids = |list: &Value, key: &str| list.as_array().unwrap().iter().map(|it| it[key].clone()).collect::<Value>();
    assert_eq!(
        ids(&run["results"], "ruleId"),
        json!(["gate-crossed", "not-checked", "not-checked", "cluster-affected"])
    );
    assert_eq!(ids(&run["tool"]["driver"]["rules"], "id"), json!(["cluster-affected", "gate-crossed", "not-checked"]));
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        for required in ["shortDescription", "fullDescription", "help"] {
            assert!(rule[required]["text"].as_str().is_some_and(|text| text.contains(' ')), "{rule}");
        }
    }
    let finding = &run["results"][1];
    assert_ne!(finding["partialFingerprints"], run["results"][2]["partialFingerprints"]);
    let place = json!({"artifactLocation": {"uri": "a.yaml"},
        "region": {"startLine": 1, "startColumn": 2, "endLine": 1, "endColumn": 11}});
    assert_eq!(finding["locations"][0]["physicalLocation"], place);
    assert!(finding["message"]["text"].as_str().unwrap().starts_with("a b/{{0}}#.yaml\n"));
}

#[test]
fn junit_fails_for_errors_and_crossed_gates_only() {
    let xml = shown(Format::Junit, &saturated(HOSTILE));
    assert_eq!(xml.matches("<failure").count(), 3, "{xml}");
    assert!(!xml.contains("<script") && !xml.contains("]]>"), "{xml}");

    let warning = json!({"code": "not-checked", "severity": "warning", "message": "m"});
    let passing = report(json!({"findings": [warning], "machines": [replaced("shop", "web", json!(1), json!(2))]}));
    let xml = shown(Format::Junit, &passing);
    assert_eq!((xml.matches("<testcase").count(), xml.matches("<failure").count()), (3, 0), "{xml}");
}

#[test]
fn sarif_keeps_the_errors_when_it_has_too_many_results() {
    let finding = |severity| json!({"code": "not-checked", "severity": severity, "message": "m"});
    let mut findings = vec![finding("warning"); 25_001];
    findings.push(finding("error"));
    let sarif: Value = serde_json::from_str(&shown(Format::Sarif, &report(json!({"findings": findings})))).unwrap();
    let run = &sarif["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 25_000);
    assert_eq!((&run["results"][0]["level"], &run["properties"]["resultsLeftOut"]), (&json!("error"), &json!(2)));
}

#[test]
fn junit_names_hold_nothing_that_differs_between_branches() {
    let finding = |line| {
        json!({"code": "not-checked", "severity": "error", "message": "m",
            "source": {"file": "1a2b3c:a.yaml", "line": line, "column": 1}})
    };
    let machines = ["east", "west"].map(|cluster| replaced(cluster, "web", json!(1), json!(2)));
    let xml = shown(Format::Junit, &report(json!({"findings": [finding(3), finding(9)], "machines": machines})));
    let names: Vec<_> = xml.split("<testcase name=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert_eq!(names, ["totals", "ns/east", "ns/west", "not-checked a.yaml", "not-checked a.yaml (2)"]);
}

#[test]
fn a_new_order_shows_both_orders() {
    let text = change(json!(["a", "b", "c"]), json!(["b", "c", "a"]));
    assert!(["only the order changes", "old: a, b, c", "new: b, c, a"].iter().all(|it| text.contains(it)), "{text}");
}

#[test]
fn a_file_in_base64_shows_its_changed_line() {
    let encoded = |text: &str| Value::from(data_encoding::BASE64.encode(text.as_bytes()));
    let mut machine = replaced("shop", "web", encoded("same\nhost = east\n"), encoded("same\nhost = west\u{1b}\n"));
    machine["reasons"][0]["changes"][0]["path"] = "files[/etc/a].content".into();
    let text = shown(Format::Text, &report(json!({"machines": [machine]})));
    assert!(text.contains("2 - host = east") && text.contains("2 + host = west") && !text.contains("same"), "{text}");
    assert!(!text.contains('\u{1b}'));
}

#[test]
fn the_note_on_missing_crds_is_one_short_line() {
    let note = json!({"code": "crd-missing", "severity": "note", "message": "Kind, ".repeat(40), "help": "add them"});
    let text = shown(Format::Text, &report(json!({"findings": [note]})));
    assert_eq!(text.lines().filter(|line| line.contains("Kind") || line.contains("add them")).count(), 1, "{text}");
}

#[test]
fn hints_are_in_the_words_of_the_front() {
    let lines = |word: &str| json!(format!("{word}\n").repeat(20));
    let report = report(json!({"capiVersionSource": "flag", "digest": "abc",
        "gates": [{"gate": "--max-replace 0", "crossed": true, "message": "1 replaced"}],
        "machines": [replaced("shop", "web", lines("old"), lines("new"))]}));
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let text = shown(format, &report);
        for hint in ["(from capiVersion)", "(verbose=true shows all)", "(maxReplace=0)", "gates: approve=abc"] {
            assert!(text.contains(hint), "{format:?} lacks {hint}:\n{text}");
        }
    }
}
