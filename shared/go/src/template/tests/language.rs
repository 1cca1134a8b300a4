//! The language itself. Each expectation is what Go 1.26 gives.

use super::check;
use crate::template::ErrorKind::{Execution, Syntax};

#[test]
fn text_and_literals() {
    check(&[
        ("trim markers", "a  {{- 1 -}}  b {{-3}}", Ok("a1b -3")),
        ("comments", "a {{- /* note */ -}} b{{/* }} */}}", Ok("ab")),
        ("space before a comment", "{{ /* note */ }}", Err(Syntax)),
        ("integers", "{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }}", Ok("31 15 15 3 1000")),
        ("floats", "{{ 1e3 }} {{ .5 }} {{ 0x1p-2 }} {{ typeOf -0x1e }}", Ok("1000 0.5 0.25 float64")),
        ("characters", r"{{ 'a' }} {{ '\n' }} {{ '\u00e9' }}", Ok("97 10 233")),
        ("strings", r#"{{ "\x41\101\u00e9" }} {{ `{{ a\b }}` }}"#, Ok(r"AAé {{ a\b }}")),
        ("whole float as an int", r#"{{ repeat 2.0 "a" }}"#, Ok("aa")),
        ("bad octal", "{{ 089 }}", Err(Syntax)),
        ("bad escape", r#"{{ "\d" }}"#, Err(Syntax)),
        ("unsigned overflow", "{{ 9223372036854775808 }}", Err(Execution)),
        ("bare nil", "{{ nil }}", Err(Execution)),
        ("hyphen in a field", "{{ .node-labels }}", Err(Syntax)),
        ("cloud-init placeholder", "{{ ds.meta_data.hostname }}", Err(Syntax)),
    ]);
}

#[test]
fn fields() {
    check(&[
        ("missing chain", "{{ .unset }} {{ .unset.deeper }} {{ .null }}", Ok("<no value> <no value> <no value>")),
        ("field of null", "{{ .proxy.port.deeper }}", Err(Execution)),
        ("field of null in parentheses", "{{ (.proxy.port).deeper }}", Ok("<no value>")),
        ("field of a string", "{{ .text.deeper }}", Err(Execution)),
        ("field with arguments", "{{ .text 1 }}", Err(Execution)),
        ("containers", "{{ .zones }} {{ .proxy }}", Ok("[b a b] map[auth:map[user:u] port:<nil>]")),
        ("floats from data", "{{ .count }} {{ .million }} {{ .ratio }}", Ok("3 1e+06 1.5")),
    ]);
}

#[test]
fn variables() {
    check(&[
        ("assignment reaches out", "{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ end }}{{ $a }}", Ok("2")),
        ("declaration stays in", "{{ $a := 1 }}{{ if true }}{{ $a := 2 }}{{ end }}{{ $a }}", Ok("1")),
        ("out of scope", "{{ if $a := 1 }}{{ end }}{{ $a }}", Err(Syntax)),
        ("assignment without declaration", "{{ $a = 1 }}", Err(Execution)),
        ("unspaced assignment", "{{ $a := 1 }}{{ $a=2 }}", Err(Syntax)),
        ("trailing pipe", "{{ .text | }}", Ok("eu-West 1")),
        ("constant after a pipe", "{{ .text | 1 }}", Err(Syntax)),
    ]);
}

#[test]
fn blocks() {
    check(&[
        ("else if", "{{ if .none }}a{{ else if .labels }}b{{ else }}c{{ end }}", Ok("b")),
        ("else with", "{{ with .unset }}a{{ else with .text }}{{ . }}{{ end }}", Ok("eu-West 1")),
        ("mixed else", "{{ with .on }}a{{ else if .on }}b{{ end }}", Err(Syntax)),
        ("no end", "{{ if .on }}a", Err(Syntax)),
        ("maps in key order", "{{ range $k, $v := .labels }}{{ $k }}={{ $v }};{{ end }}", Ok("a.b/c=2;z=1;")),
        ("integers", "{{ range 3 }}{{ . }}{{ end }}{{ range -1 }}a{{ else }}b{{ end }}", Ok("012b")),
        ("range over a float", "{{ range .count }}{{ end }}", Err(Execution)),
        ("range over null", "{{ range .null }}a{{ else }}b{{ end }}", Ok("b")),
        ("range assigning", "{{ $z := 0 }}{{ range $z = .zones }}{{ end }}{{ $z }}", Ok("b")),
        ("break", "{{ range 5 }}{{ if eq . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}", Ok("01")),
        ("continue", "{{ range 4 }}{{ if eq . 2 }}{{ continue }}{{ end }}{{ . }}{{ end }}", Ok("013")),
        (
            "break in an inner else",
            "{{ range 2 }}{{ range 0 }}{{ else }}{{ break }}{{ end }}{{ . }}{{ end }}",
            Ok("01"),
        ),
        ("stray break", "{{ break }}", Err(Syntax)),
        (
            "define",
            r#"{{ template "a" 1 }}{{ define "a" }}<{{ $ }}>{{ end }}{{ template "a" }}"#,
            Ok("<1><<no value>>"),
        ),
        ("block", r#"{{ block "a" .text }}{{ . }}{{ end }}"#, Ok("eu-West 1")),
        ("defined twice", r#"{{ define "a" }}1{{ end }}{{ define "a" }}2{{ end }}"#, Err(Syntax)),
        ("nested define", r#"{{ if 1 }}{{ define "a" }}{{ end }}{{ end }}"#, Err(Syntax)),
        ("undefined template", r#"{{ template "a" }}"#, Err(Execution)),
    ]);
}

#[test]
fn builtins() {
    check(&[
        ("short circuit", r#"{{ or .on (fail "x") }} {{ and 0 (fail "x") }} {{ "b" | and "a" }}"#, Ok("true 0 b")),
        ("float against int", "{{ eq .count 3 }}", Err(Execution)),
        ("equality", r#"{{ eq .count 3.0 }} {{ eq .unset "a" }} {{ eq 1 2 (add 1) }}"#, Ok("true false true")),
        ("lists do not compare", "{{ eq .zones .zones }}", Err(Execution)),
        ("order", r#"{{ lt "a" "b" }} {{ ge 2 2 }} {{ gt 1.0 .ratio }} {{ le 1 2 }}"#, Ok("true true false true")),
        ("order of nothing", "{{ lt .unset 1 }}", Err(Execution)),
        ("index", r#"{{ index .labels "a.b/c" }} {{ index .labels "x" }} {{ index "a" 0 }}"#, Ok("2 <no value> 97")),
        ("index past the end", "{{ index .zones 3 }}", Err(Execution)),
        ("index by a float", "{{ index .zones .ratio }}", Err(Execution)),
        ("length in bytes", r#"{{ len "é" }} {{ len .zones }}"#, Ok("2 3")),
        ("length of nothing", "{{ len .unset }}", Err(Execution)),
        ("call", "{{ call .text }}", Err(Execution)),
        ("print", r#"{{ print 1 2 "a" 3 nil }}|{{ println 1 "a" }}"#, Ok("1 2a3 <nil>|1 a\n")),
        (
            "escapes",
            r#"{{ html "<'&" }} {{ js "<'=" }} {{ urlquery "a b/é" }}"#,
            Ok(r"&lt;&#39;&amp; \u003C\'\u003D a+b%2F%C3%A9"),
        ),
    ]);
}

#[test]
fn printf() {
    check(&[
        ("wrong verbs", r#"{{ printf "%d %s %s" .count 1 nil }}"#, Ok("%!d(float64=3) %!s(int=1) %!s(<nil>)")),
        (
            "wrong counts",
            r#"{{ printf "%d %d" 1 }} {{ printf "%" 1 }}"#,
            Ok("1 %!d(MISSING) %!(NOVERB)%!(EXTRA int=1)"),
        ),
        ("integers", r#"{{ printf "%+05d %#x %o %b %c %U" 7 255 8 5 65 233 }}"#, Ok("+0007 0xff 10 101 A U+00E9")),
        ("floats", r#"{{ printf "%.0f %.2f %e %08.3f" 2.5 0.125 1.5 -1.5 }}"#, Ok("2 0.12 1.500000e+00 -001.500")),
        (
            "shortest floats",
            "{{ 999999.0 }} {{ 12345678.0 }} {{ 0.0001 }} {{ 0.00001 }}",
            Ok("999999 1.2345678e+07 0.0001 1e-05"),
        ),
        ("general floats", r#"{{ printf "%.3g %.3g %G" 1234.0 0.5 1e-7 }}"#, Ok("1.23e+03 0.5 1E-07")),
        (
            "strings",
            r#"{{ printf "%-3s|%3.1s|%q|%+q|% x" "a" "éb" "\t" "é" "ab" }}"#,
            Ok(r#"a  |  é|"\t"|"\u00e9"|61 62"#),
        ),
        (
            "indexes and stars",
            r#"{{ printf "%[2]s%[1]s %[9]s" "a" "b" }} {{ printf "%*d" -3 1 }}"#,
            Ok("ba %!s(BADINDEX) 1  "),
        ),
        (
            "each member",
            r#"{{ printf "%q %d" .zones .labels }}"#,
            Ok(r#"["b" "a" "b"] map[%!d(string=a.b/c):%!d(string=2) %!d(string=z):%!d(string=1)]"#),
        ),
        ("type of nil is never cut", r#"{{ printf "%.1T %.1T" nil 1 }}"#, Ok("<nil> i")),
        (
            "Go syntax",
            r#"{{ printf "%#v %T" (list 1 nil) .labels }}"#,
            Ok("[]interface {}{1, interface {}(nil)} map[string]interface {}"),
        ),
    ]);
}
