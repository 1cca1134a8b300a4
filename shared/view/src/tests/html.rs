//! The page's markup. tests/page tries it in a browser.

use serde_json::json;

use super::{Format, HOSTILE, replaced, report, saturated, shown};

#[test]
fn users_text_adds_no_markup() {
    let marks = |text: &str| {
        let html = shown(Format::Html, &saturated(text));
        ['<', '>', '"'].map(|mark| html.matches(mark).count())
    };
    assert_eq!(marks(HOSTILE), marks(&HOSTILE.replace(['<', '>'], "x")));
    let html = shown(Format::Html, &saturated("a\" onclick=\"b"));
    assert!(html.contains("a&#34; onclick=&#34;b") && !html.contains("onclick=\""), "{html}");
}

#[test]
fn a_fleet_that_has_no_room_keeps_every_cluster_and_says_what_it_left_out() {
    let machine = |number: usize| {
        let mut machine = replaced(&format!("store-{number:04}"), "web", json!(1), json!(number));
        machine["reasons"][0]["message"] = json!("long ".repeat(600));
        machine
    };
    let html = shown(Format::Html, &report(json!({"machines": (0..2000).map(machine).collect::<Vec<_>>()})));
    assert!(html.len() <= 5_000_000, "{} bytes", html.len());
    assert_eq!(html.matches("<b>ns/store-").count(), 2000);
    assert!(html.contains("<p class=omission>Left out for size."));
}

#[test]
fn what_the_last_line_leaves_out_still_colours_the_verdict() {
    let owner = |effect: &str| {
        json!({"owners": [{"namespace": "ns", "cluster": "shop", "kind": "Any", "name": "shop", "create": 0,
            "hosted": {"effect": effect, "reasons": [{"code": "not-checked", "message": "no table has it"}]}}]})
    };
    let top = |effect| {
        let html = shown(Format::Html, &report(owner(effect)));
        html[html.find("<header").unwrap()..html.find("</header>").unwrap()].to_owned()
    };
    assert!(top("nothing").contains("mood added\"><h1>capi-check <strong>passed</strong>"));
    assert!(top("held").contains("mood changed"));
    let unknown = top("unknown");
    assert!(unknown.contains("passed, but not all is known"), "{unknown}");
    assert!(unknown.contains("<b>1 hosted control plane</b>: no table has it"), "{unknown}");
}

#[test]
fn no_cluster_is_unchanged_while_a_fault_that_names_none_may_reach_it() {
    for (severity, is_blind, is_cleared) in
        [("error", false, false), ("warning", true, false), ("warning", false, true)]
    {
        let finding = json!({"code": "not-checked", "severity": severity, "message": "a class", "blindSpot": is_blind});
        let owner = json!({"namespace": "ns", "cluster": "shop", "kind": "Any", "name": "shop", "create": 0});
        let html = shown(Format::Html, &report(json!({"findings": [finding], "owners": [owner]})));
        assert_eq!((html.contains("No change found"), html.contains("Not cleared")), (is_cleared, !is_cleared));
    }
}
