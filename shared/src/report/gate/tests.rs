use serde_json::{from_value, json};

use super::*;
use crate::report::Command;

/// A report from words: `cp:ACTION` and `md:ACTION` are Machines, `refused` clears `admitted`, the rest are findings.
fn report(words: &str) -> Report {
    let mut report = Report::new(Command::Plan);
    report.owners = from_value(json!([
        {"namespace": "ns", "cluster": "c", "kind": "Any", "name": "cp", "role": "controlPlane", "create": 0},
        {"namespace": "ns", "cluster": "c", "kind": "Any", "name": "md", "create": 0},
    ]))
    .unwrap();
    for word in words.split_whitespace() {
        match word.split_once(':') {
            Some((owner, action)) => {
                let machine = json!({"namespace": "ns", "name": "m", "cluster": "c", "action": action,
                    "owner": {"kind": "Any", "name": owner}, "reasons": [{"code": "not-checked", "message": ""}]});
                report.machines.push(from_value(machine).unwrap());
            }
            None if word == "refused" => report.admitted = false,
            None => report.findings.push(Finding::new(Code::named(word).unwrap(), "")),
        }
    }
    report.tally();
    report
}

fn judged(words: &str, flags: &str) -> Report {
    let mut policy = Policy::default();
    for flag in flags.split_whitespace() {
        match flag.split_once('=').unwrap() {
            ("fail-on", condition) => policy.fail_on.push(condition.parse().unwrap()),
            ("max-replace", limit) => policy.max_replace = Some(limit.parse().unwrap()),
            (_, code) => policy.ignore.push(Code::named(code).unwrap()),
        }
    }
    let mut report = report(words);
    report.judge(&policy);
    report
}

#[test]
fn gates_pass_or_fail() {
    let cases = [
        ("no gate", "md:replace not-checked", "", true),
        ("a warning", "not-checked", "fail-on=warning", false),
        ("a silenced warning", "not-checked", "fail-on=warning ignore=not-checked", true),
        ("a gate on a code outranks silence", "not-checked", "fail-on=not-checked ignore=not-checked", false),
        ("a reason's code", "md:replace", "fail-on=not-checked", false),
        ("another code", "md:replace", "fail-on=limit-exceeded", true),
        ("a replacement", "md:replace", "fail-on=replace", false),
        ("a deletion is a loss", "md:delete", "fail-on=replace", false),
        ("an unknown may be one", "md:unknown", "fail-on=replace", false),
        ("held is not", "md:held md:keep", "fail-on=replace fail-on=unknown", true),
        ("held has its own gate", "md:held", "fail-on=held", false),
        ("unknown", "md:unknown", "fail-on=unknown", false),
        ("workers only", "md:replace cp:keep", "fail-on=control-plane", true),
        ("an unknown control plane", "cp:unknown", "fail-on=control-plane", false),
        ("at the count", "md:replace md:delete", "max-replace=2", true),
        ("past the count", "md:replace md:delete cp:unknown", "max-replace=2", false),
        ("at the share", "md:replace md:keep", "max-replace=50%", true),
        ("the share rounds down", "md:replace md:keep md:keep", "max-replace=33%", false),
        ("no Machines", "", "max-replace=0%", true),
        ("an error", "unknown-variable", "", false),
        ("a silenced error", "unknown-variable", "ignore=unknown-variable", true),
        ("a refusal cannot be silenced", "refused unknown-variable", "ignore=unknown-variable", false),
        ("unreadable and silenced", "unreadable-document", "ignore=unreadable-document", true),
        ("but never under a gate", "unreadable-document", "ignore=unreadable-document max-replace=100%", false),
        ("nor past a limit", "limit-exceeded", "ignore=limit-exceeded fail-on=warning", false),
    ];
    for (label, words, flags, passes) in cases {
        let report = judged(words, flags);
        assert_eq!(report.passed(), passes, "{label}: {:?}", report.gates);
        assert_eq!(report.admitted, !words.contains("refused"), "{label}");
    }
}

#[test]
fn a_gate_says_what_it_counted() {
    let report = judged("md:replace cp:unknown md:held md:keep not-checked", "max-replace=25% ignore=not-checked");
    let message = "2 of 4 Machines (1 replaced, 1 unknown), not counting 1 held; the limit is 1";
    assert_eq!(report.gates, [Gate::new("--max-replace 25%".into(), true, message.into())]);
    assert_eq!((report.ignored, report.summary.warnings), (1, 0));
}

#[test]
fn bad_values_are_refused() {
    assert_eq!("warnings".parse::<Condition>().unwrap_err().to_string(), "did you mean \"warning\"?");
    for limit in ["", "%", "-1", "101%", "1.5", "ten"] {
        assert!(limit.parse::<Limit>().is_err(), "{limit}");
    }
}

#[test]
fn no_code_is_named_like_an_outcome() {
    for condition in Condition::all() {
        assert_eq!(condition.name().parse(), Ok(condition));
    }
}
