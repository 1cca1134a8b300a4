//! What callers rely on beyond Go's output: dialects, reads, messages and honest unknowns.

use super::{check, check_with, data, render};
use crate::template::ErrorKind::{Execution, Syntax, Unpredictable};
use crate::template::{Dialect, Libraries, Template};

#[test]
fn naming_has_only_builtins_and_no_missing_keys() {
    check_with(
        |text| Template::parse(text, Dialect::Naming),
        &[
            ("present key", r#"{{ printf "%.2s" .builtin.cluster.name }}"#, Ok("sh")),
            ("missing key", "{{ if .builtin.unset }}{{ end }}", Err(Execution)),
            ("missing index", r#"{{ index . "unset" }}"#, Ok("<no value>")),
            ("Go's slice", "{{ slice .text 3 7 }} {{ slice .zones 1 2 3 }}", Ok("West [a]")),
            ("slice past the end", "{{ slice .text 0 20 }}", Err(Execution)),
            ("no Sprig", "{{ upper .text }}", Err(Syntax)),
        ],
    );
}

#[test]
fn libraries_differ() {
    let all = [Libraries::Sprig32, Libraries::Sprig33, Libraries::Sprig33Semver34];
    let cases = [
        ("one term's prerelease", r#"{{ semverCompare ">1-0 <3" "2.0-a" }}"#, [Ok("false"), Ok("false"), Ok("true")]),
        ("unequal prerelease", r#"{{ semverCompare "!=1.0.0" "2.0-a" }}"#, [Ok("true"), Ok("true"), Ok("false")]),
        ("fraction in a string", r#"{{ int "1.5" }}"#, [Ok("0"), Ok("0"), Ok("1")]),
        ("inner capitals", r#"{{ camelcase "fooBar" }}"#, [Ok("Foobar"), Ok("FooBar"), Ok("FooBar")]),
        (
            "dict over a string",
            r#"{{ (mergeOverwrite . (dict "on" dict)).on }}"#,
            [Ok("true"), Ok("map[]"), Ok("map[]")],
        ),
        ("new function", r#"{{ sha512sum "" | len }}"#, [Err(Syntax), Ok("128"), Ok("128")]),
        ("new method", r#"{{ semver "1" | (semver "1").LessThanEqual }}"#, [Err(Execution), Ok("true"), Ok("true")]),
    ];
    for (label, text, outcomes) in cases {
        for (libraries, expected) in all.into_iter().zip(outcomes) {
            check_with(|text| Template::parse_with(text, Dialect::Patch, libraries), &[(label, text, expected)]);
        }
    }
}

#[test]
fn unknown_results_are_never_guessed() {
    check(&[
        ("random", "{{ randInt 1 9 }}", Err(Unpredictable)),
        ("certificate", r#"{{ (genCA "a" 1).Cert }}"#, Err(Unpredictable)),
        ("time zone", r#"{{ toDate "2006" "2020" | unixEpoch }}"#, Err(Unpredictable)),
        ("branch not taken", "{{ if .none }}{{ randInt 1 9 }}{{ end }}a", Ok("a")),
        ("wrong type first", "{{ shuffle 1 }}", Err(Execution)),
        ("printed keys", "{{ keys .labels }}", Err(Unpredictable)),
        ("ranged values", "{{ range values .labels }}{{ . }}{{ end }}", Err(Unpredictable)),
        ("first key", "{{ keys .labels | first }}", Err(Unpredictable)),
        ("keys passed along", r#"{{ concat .zones (keys .labels) | uniq | join "," }}"#, Err(Unpredictable)),
        ("keys inside a dict", r#"{{ dict "a" (keys .labels) | deepCopy | toJson }}"#, Err(Unpredictable)),
        ("half a character", r#"{{ trunc 1 "é" }}"#, Err(Unpredictable)),
        ("binary data", r#"{{ b64dec "/w==" }}"#, Err(Unpredictable)),
        ("spare capacity", "{{ slice .zones 0 4 }}", Err(Unpredictable)),
        ("float beyond int64", "{{ int 1e30 }}", Err(Unpredictable)),
        ("complex number", "{{ 1+2i }}", Err(Unpredictable)),
    ]);
}

#[test]
fn reads_are_recorded() {
    let everything = data().keys().cloned().collect::<Vec<_>>().join(" ");
    let cases = [
        ("no data", "{{ 1 }}", ""),
        ("present and missing", "{{ .proxy.auth }}{{ .unset.deeper }}", "proxy unset"),
        ("only the branch taken", "{{ if .on }}{{ .text }}{{ else }}{{ .count }}{{ end }}", "on text"),
        ("short circuit", "{{ or .on .password }}", "on"),
        ("builtin chain", "{{ .builtin.controlPlane.version }}", "builtin.controlPlane.version"),
        ("builtin in two steps", "{{ with $.builtin.cluster }}{{ .name }}{{ end }}", "builtin.cluster"),
        ("through a variable", "{{ $root := . }}{{ ($root).password }}", "password"),
        ("through a template", r#"{{ block "a" . }}{{ $.password }}{{ end }}"#, "password"),
        ("computed key", r#"{{ index . (print "pass" "word") }}{{ hasKey . "unset" }}"#, "password unset"),
        ("dig", r#"{{ dig "builtin" "cluster" "name" "" . }}"#, "builtin.cluster.name"),
        ("root as the fallback", r#"{{ dig "a" . dict }}"#, &everything),
        ("root printed", "{{ . }}", &everything),
        ("root piped", "{{ . | toJson }}", &everything),
        ("root ranged over", "{{ range . }}{{ end }}", &everything),
        ("root inside a list", "{{ (list $ | first).count }}", &everything),
    ];
    for (label, text, expected) in cases {
        assert_eq!(Vec::from_iter(render(text).unwrap().reads).join(" "), expected, "{label}");
    }
}

#[test]
fn errors_say_where_and_why() {
    let cases = [
        ("a\n{{ toYaml . }}", "line 2: the function `toYaml` is Helm's, and does not exist in ClusterClass templates"),
        ("{{ now }}", "line 1: the function `now` is not repeatable, and does not exist in ClusterClass templates"),
        ("\n{{ if 1 }}\n\n", "line 2: this block has no `end`"),
        ("{{ 1 -}}\n\n{{ .text\n", "line 3: `{{` is never closed"),
        (
            "{{/*\n*/}}{{ .password\n| int | upper }}",
            "line 3: upper: argument 1 must have type string, but has type int",
        ),
        ("{{ define `a` }}\n{{ fail `no zone` }}{{ end }}\n{{ template `a` }}", "line 2: fail: no zone"),
        ("{{ semver .password }}", "line 1: semver: the text is not a semantic version"),
    ];
    for (text, expected) in cases {
        assert_eq!(render(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn executions_share_nothing() {
    let text = r#"{{ .labels.z }}{{ $_ := set .labels "z" 2 }}{{ regexFind "." .text }}"#;
    let (template, data) = (Template::parse(text, Dialect::Patch).unwrap(), data());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(template.render(&data).unwrap().text, "1e"));
        }
    });
}
