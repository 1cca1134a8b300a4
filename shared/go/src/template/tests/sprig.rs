//! Sprig's functions. Each expectation is what Sprig 3.3 gives.

use super::check;
use crate::template::ErrorKind::Execution;

#[test]
fn argument_types() {
    check(&[
        ("float for int", "{{ until .count }}", Err(Execution)),
        ("int64 for int", "{{ until (add 1 2) }}", Err(Execution)),
        ("float for string", "{{ .count | upper }}", Err(Execution)),
        ("nothing for string", "{{ upper .unset }}", Err(Execution)),
        ("nothing for dict", r#"{{ hasKey .unset "a" }} {{ merge .unset (dict "a" 1) }}"#, Ok("false map[a:1]")),
        ("null for dict", r#"{{ hasKey .null "a" }}"#, Err(Execution)),
        ("string map for dict", r#"{{ keys (split "," "a") }}"#, Err(Execution)),
        ("too many", r#"{{ upper "a" "b" }}"#, Err(Execution)),
        ("types", "{{ typeOf (add 1) }} {{ typeOf (until 1) }} {{ kindOf nil }}", Ok("int64 []int invalid")),
        ("defaults", r#"{{ 0 | default 5 }} {{ coalesce "" 2 }} {{ ternary 1 2 false }}"#, Ok("5 2 2")),
        ("deep equality is typed", "{{ has 3 (list .count) }} {{ deepEqual (list 1) (list 1) }}", Ok("false true")),
    ]);
}

#[test]
fn strings() {
    check(&[
        (
            "quoting skips nil",
            r#"{{ quote .million nil "é\n" }} {{ squote 1 }} {{ cat 1 nil 2 }}"#,
            Ok(r#""1e+06" "é\n" '1' 1 2"#),
        ),
        ("trimming", r#"{{ trimAll "ab" "abcba" }} {{ trimPrefix "v" "vv1" }} {{ trim " a " }}"#, Ok("c v1 a")),
        ("cutting", r#"{{ trunc 2 "abc" }} {{ trunc -2 "abc" }} {{ substr 1 9 "abc" }}"#, Ok("ab bc bc")),
        ("cutting past the end", r#"{{ substr 4 9 "abc" }}"#, Err(Execution)),
        ("abbreviating", r#"{{ abbrev 5 "abcdefgh" }} {{ abbrevboth 5 8 "abcdefghijklm" }}"#, Ok("ab... ...fg...")),
        (
            "abbreviating from an overflowing offset",
            r#"{{ abbrevboth -9223372036854775808 7 "abcdefghijk" }}"#,
            Ok("...hijk"),
        ),
        ("indenting", r#"{{ nindent 2 "a\nb" }}"#, Ok("\n  a\n  b")),
        ("negative repeat", r#"{{ repeat -1 "a" }}"#, Err(Execution)),
        ("splitting", r#"{{ splitList "" "aé" }} {{ (splitn "," 2 "a,b,c")._1 }}"#, Ok("[a é] b,c")),
        (
            "case",
            r#"{{ upper "aß" }} {{ title "a-b_c" }} {{ untitle "AB C" }} {{ swapcase "aB" }}"#,
            Ok("Aß A-B_c aB c Ab"),
        ),
        (
            "snake case",
            r#"{{ snakecase "HTTPServer2xx Http2" }} {{ kebabcase .text }}"#,
            Ok("http_server_2xx_http2 eu-west-1"),
        ),
        ("camel case", r#"{{ camelcase "_HTTP__server fooBar" }}"#, Ok("_Http_ServerFooBar")),
        ("bytes for characters", r#"{{ nospace "é a" }} {{ initials "ab cd" }}"#, Ok("Ã©a ac")),
        ("wrapping", r#"{{ wrap 3 "abcd e f g" }} {{ wrapWith 3 "|" "abcd e" }}"#, Ok("abcd\ne f\ng abc|d e")),
        (
            "paths",
            r#"{{ base "/a/b/" }} {{ dir "a" }} {{ clean "../a/../../b" }} {{ ext "a.b.c" }}"#,
            Ok("b . ../../b .c"),
        ),
    ]);
}

#[test]
fn lists_and_dicts() {
    check(&[
        ("building", "{{ append (prepend (rest .zones) 1) 2 | reverse }}", Ok("[2 b a 1]")),
        ("filtering", r#"{{ uniq .zones }} {{ without .zones "b" }} {{ compact (list 0 1) }}"#, Ok("[b a] [a] [1]")),
        (
            "ends of nothing",
            "{{ first .none }} {{ rest .none | toJson }} {{ concat .none | toJson }}",
            Ok("<no value> null null"),
        ),
        (
            "slicing",
            "{{ slice .zones 1 }} {{ slice .none 5 }} {{ chunk 2 .zones }}",
            Ok("[a b] <no value> [[b a] [b]]"),
        ),
        ("Sprig's slice hides Go's", r#"{{ slice "abc" 1 }}"#, Err(Execution)),
        ("joining", r#"{{ join "+" (list 1 nil .million) }} {{ join "+" "a" }}"#, Ok("1+1e+06 a")),
        ("sorting strings in place", r#"{{ $l := splitList "" "ba" }}{{ $_ := sortAlpha $l }}{{ $l }}"#, Ok("[a b]")),
        ("sorting others in a copy", "{{ sortAlpha .zones }} {{ .zones }}", Ok("[a b b] [b a b]")),
        ("keys without order", "{{ keys .labels | uniq | sortAlpha }} {{ keys .labels | len }}", Ok("[a.b/c z] 2")),
        ("keys searched or single", r#"{{ keys .labels | has "z" }} {{ values .proxy.auth }}"#, Ok("true [u]")),
        ("set changes the data", r#"{{ $_ := set .proxy.auth "a" 1 }}{{ .proxy.auth }}"#, Ok("map[a:1 user:u]")),
        ("unset changes the root", r#"{{ $_ := unset . "text" }}{{ .text }}"#, Ok("<no value>")),
        ("set on nothing", r#"{{ set .unset "a" 1 }}"#, Err(Execution)),
        ("deep copy", r#"{{ $_ := set (deepCopy .proxy).auth "a" 1 }}{{ .proxy.auth }}"#, Ok("map[user:u]")),
        (
            "merge fills empty values",
            r#"{{ merge (dict "a" 0 "b" 1) (dict "a" 2 "b" 2 "c" nil) }}"#,
            Ok("map[a:2 b:1]"),
        ),
        (
            "merge recurses",
            r#"{{ mergeOverwrite .proxy (dict "auth" (dict "a" "")) }}"#,
            Ok("map[auth:map[a: user:u] port:<nil>]"),
        ),
        ("looking up", r#"{{ get .labels "x" }}|{{ dig "auth" "x" 1 .proxy }}|{{ pluck "z" .labels }}"#, Ok("|1|[1]")),
        ("dig through null", r#"{{ dig "port" "x" 1 .proxy }}"#, Err(Execution)),
        (
            "choosing keys",
            r#"{{ pick .labels "z" "x" }} {{ omit .labels "z" }} {{ dict 1 }}"#,
            Ok("map[z:1] map[a.b/c:2] map[1:]"),
        ),
    ]);
}

#[test]
fn numbers() {
    check(&[
        ("integers truncate", r#"{{ add "4" .ratio }} {{ div -7 2 }} {{ mod -7 2 }} {{ max 1 "x" }}"#, Ok("5 -3 -1 1")),
        ("division by zero", "{{ div 1 0 }}", Err(Execution)),
        ("conversions", r#"{{ int "010" }} {{ atoi "010" }} {{ int "1.5" }} {{ toDecimal "644" }}"#, Ok("8 10 1 420")),
        (
            "decimals",
            "{{ addf 0.1 0.2 }} {{ mulf 1.1 3 }} {{ divf 2 3 }} {{ subf 1 0.9 }}",
            Ok("0.3 3.3 0.6666666666666667 0.1"),
        ),
        ("rounding", "{{ round 2.345 1 }} {{ round -1.2 0 }} {{ ceil 1.1 }} {{ minf 2 1.5 }}", Ok("2.3 -2 2 1.5")),
        (
            "sequences",
            "{{ until -2 }} {{ untilStep 0 5 2 }} {{ seq 3 }}|{{ seq 5 -2 1 }}",
            Ok("[0 -1] [0 2 4] 1 2 3|5 3 1"),
        ),
        ("durations", r#"{{ duration "95" }} {{ duration 95 }} {{ durationRound "49h" }}"#, Ok("1m35s 0s 2d")),
    ]);
}

#[test]
fn encodings() {
    check(&[
        ("JSON escapes", r#"{{ toJson "<&\u2028" }} {{ toRawJson "<&" }}"#, Ok(r#""\u003c\u0026\u2028" "<&""#)),
        ("JSON numbers", "{{ toJson (list .million 1e21 1e-7) }}", Ok("[1000000,1e+21,1e-7]")),
        (
            "pretty JSON",
            r#"{{ toPrettyJson (dict "a" (list 1) "b" (dict)) }}"#,
            Ok("{\n  \"a\": [\n    1\n  ],\n  \"b\": {}\n}"),
        ),
        ("reading JSON", r#"{{ fromJson "[1e6]" }} {{ fromJson "{" }}"#, Ok("[1e+06] <no value>")),
        ("reading strictly", r#"{{ mustFromJson "{" }}"#, Err(Execution)),
        ("bases", r#"{{ b64enc "a" }} {{ b64dec "YR==\n" }} {{ b32enc "a" | b32dec }}"#, Ok("YQ== a a")),
        ("unpadded base64", r#"{{ b64dec "YWJjZA" }}"#, Ok("illegal base64 data at input byte 4")),
        ("checksums", r#"{{ sha1sum "a" | trunc 6 }} {{ sha256sum "a" | trunc 6 }}"#, Ok("86f7e4 ca9781")),
        ("more checksums", r#"{{ sha512sum "a" | trunc 6 }} {{ adler32sum "a" }}"#, Ok("1f40fc 6422626")),
        (
            "URL left as written",
            r#"{{ with urlParse "HTTP://A.b:80/x/../%41" }}{{ .host }}{{ .path }}{{ end }}"#,
            Ok("A.b:80/x/../A"),
        ),
        ("URL round trip", r#"{{ urlParse "a://u:p@[::1]:8/b c?d#e" | urlJoin }}"#, Ok("a://u:p@[::1]:8/b%20c?d#e")),
        ("two ports", r#"{{ urlParse "http://a:1:2" }}"#, Err(Execution)),
        ("two ports, not HTTP", r#"{{ (urlParse "db://a:1,b:2").hostname }}"#, Ok("a:1,b")),
        ("escaped host", r#"{{ (urlParse "//%C3%A9").host }}"#, Ok("é")),
        ("escaped ASCII in a host", r#"{{ urlParse "//%41" }}"#, Err(Execution)),
        ("bad URL", r#"{{ urlParse "10.0.0.1:80" }}"#, Err(Execution)),
    ]);
}

#[test]
fn regular_expressions() {
    check(&[
        ("ASCII classes", r#"{{ regexMatch `\d` "٣" }} {{ regexFind "[0-9]+" .text }}"#, Ok("false 1")),
        ("bad pattern matches nothing", r#"{{ regexMatch "(" "(" }}"#, Ok("false")),
        ("bad pattern elsewhere", r#"{{ regexFind "(" "(" }}"#, Err(Execution)),
        ("references", r#"{{ regexReplaceAll "(a)" "a" "${1}x $1x $$ $" }}"#, Ok("ax  $ $")),
        ("literal replacement", r#"{{ regexReplaceAllLiteral "a*" "baac" "$0" }}"#, Ok("$0b$0c$0")),
        ("splitting", r#"{{ regexSplit "" "ab" -1 }} {{ regexSplit "," "a,b,c" 2 }}"#, Ok("[a b] [a b,c]")),
        ("no match is nil", r#"{{ regexFindAll "x" "a" -1 | toJson }} {{ regexQuoteMeta "a.-" }}"#, Ok(r"null a\.-")),
    ]);
}

#[test]
fn versions() {
    check(&[
        (
            "loose versions",
            r#"{{ semverCompare ">= 1.29" "v1.30" }} {{ semverCompare "1.x" "01.2.3+a" }}"#,
            Ok("true true"),
        ),
        (
            "partial bounds",
            r#"{{ semverCompare ">1.30" "1.30.9" }} {{ semverCompare "<=1.30" "1.30.9" }}"#,
            Ok("false true"),
        ),
        ("prereleases", r#"{{ semverCompare ">1" "2.0-gke" }} {{ semverCompare ">1-0" "2.0-gke" }}"#, Ok("false true")),
        (
            "tilde and caret",
            r#"{{ semverCompare "~1.2" "1.3" }} {{ semverCompare "^0.2.1" "0.2.5" }}"#,
            Ok("false true"),
        ),
        (
            "ranges and alternatives",
            r#"{{ semverCompare "1 - 2.1 || 4" "2.1.5" }} {{ semverCompare ">1, !=3" "3.1" }}"#,
            Ok("true false"),
        ),
        ("bad version", r#"{{ semverCompare ">1" .text }}"#, Err(Execution)),
        ("bad constraint", r#"{{ semverCompare ">1 && <2" "1" }}"#, Err(Execution)),
        (
            "methods",
            r#"{{ with semver "v1.2-a" }}{{ .Minor }} {{ .Original }} {{ .IncPatch }}{{ end }}"#,
            Ok("2 v1.2-a 1.2.0"),
        ),
        ("comparing", r#"{{ semver "1.4" | (semver "1.10").Compare }}"#, Ok("1")),
    ]);
}
