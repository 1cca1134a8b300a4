use capi_check_go::{format_duration, parse_cidr, parse_duration};
use serde_json::json;

use super::*;

#[test]
fn durations_are_read_and_written_as_in_go() {
    for (text, expected) in [
        ("0", Some("0s")),
        ("-0", Some("0s")),
        ("+90m", Some("1h30m0s")),
        ("1.5h30s", Some("1h30m30s")),
        (".5s", Some("500ms")),
        ("1.s", Some("1s")),
        ("-1500us", Some("-1.5ms")),
        ("1μs1ns", Some("1.001µs")),
        ("0.3333333333333333333333h", Some("20m0s")),
        ("9223372036854775807ns", Some("2562047h47m16.854775807s")),
        ("-9223372036854775808ns", Some("-2562047h47m16.854775808s")),
        ("9223372036854775808ns", None),
        ("99999999999999999999h", None),
        ("", None),
        ("10", None),
        ("1h0", None),
        ("1d", None),
        ("1h 1m", None),
        (".s", None),
        ("1.2.3s", None),
        ("--1s", None),
    ] {
        assert_eq!(parse_duration(text).map(format_duration).as_deref(), expected, "{text}");
    }
}

#[test]
fn any_duration_survives_being_written_and_read() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let nanoseconds = random.i64(..) >> random.u32(..64);
        assert_eq!(parse_duration(&format_duration(nanoseconds)), Some(nanoseconds));
    }
}

#[test]
fn any_text_that_reads_as_a_duration_has_a_stable_form() {
    let tokens = ["0", "1", "9223372036", "854775808", ".", "-", "+", "h", "m", "s", "ns", "µs", "é", " "];
    let mut random = fastrand::Rng::with_seed(2);
    let texts = (0..20_000).map(|_| (0..random.usize(..7)).map(|_| tokens[random.usize(..tokens.len())]).collect());
    let read: Vec<i64> = texts.filter_map(|text: String| parse_duration(&text)).collect();
    assert!(read.len() > 500, "{}", read.len());
    assert!(read.into_iter().all(|length| parse_duration(&format_duration(length)) == Some(length)));
}

#[test]
fn names() {
    let (long_label, long_name) = ("a".repeat(64), "a".repeat(254));
    let check = |is_valid: fn(&str) -> bool, valid: &[&str], invalid: &[&str]| {
        valid.iter().for_each(|text| assert!(is_valid(text), "{text}"));
        invalid.iter().for_each(|text| assert!(!is_valid(text), "{text}"));
    };
    check(is_dns_label, &["a", "1-a", &long_label[1..]], &["", "A", "a-", "a.b", "é", &long_label]);
    check(is_dns_subdomain, &["a.b-c", &long_label], &["", "a..b", "a.", "a_b", &long_name]);
    check(is_qualified_name, &["A_b", "a.io/B"], &["", "/a", "a/", "a/b/c", "A.io/b", &long_label]);
    check(is_label_value, &["", "A_b.c"], &["_a", "a b", "a/b", &long_label]);
    let is_cidr = |text: &str| parse_cidr(text).is_some();
    check(is_cidr, &["10.0.0.1/08", "fd00::/128"], &["10.0.0.0", "010.0.0.0/8", "10.0.0.0/33", "::/+1", "::1%a/8"]);
}

#[test]
fn labels_and_annotations() {
    for (metadata, expected) in [
        (json!({"labels": {"a.io/b": "c"}, "annotations": {"A.io/b": "any text"}}), ""),
        (json!({"labels": {"A.io/b": "c", "d": "any text"}}), "labels[A.io/b] labels[d]"),
        (json!({"labels": [], "annotations": {"a": 1}}), "labels annotations[a]"),
        (json!({"annotations": {"a": "x".repeat(256 * 1024)}}), "annotations"),
    ] {
        let paths: Vec<String> = label_faults(&metadata).iter().map(|(path, _)| path.to_string()).collect();
        assert_eq!(paths.join(" "), expected);
    }
}

#[test]
fn suggests_only_near_misses() {
    for (word, expected) in [
        ("auditBackup", Some("auditBackups")),
        ("URL", Some("url")),
        ("regoin", Some("region")),
        ("zone", None),
        ("x", None),
    ] {
        assert_eq!(closest(word, ["auditBackups", "url", "region", "y"]), expected, "{word}");
    }
}

#[test]
fn a_large_set_is_searched_around_the_word() {
    let names: std::collections::BTreeSet<_> = (0..5000).map(|number| format!("name{number:04}x")).collect();
    let compared = std::cell::Cell::new(0);
    let meant = |word: &str| {
        let count = |_: &&str| compared.set(compared.get() + 1);
        super::closest_in_order(word, |part| names.range::<str, _>(part).map(String::as_str).inspect(count))
    };
    assert_eq!(meant("name2500a"), Some("name2500x"));
    assert_eq!(meant("name2500z"), Some("name2500x"));
    assert_eq!(meant("region"), None);
    assert!(compared.get() <= 600, "{}", compared.get());
}
