//! Runaway rules end, on the 2 MiB stack that a test's thread has.

use super::*;

fn on_integers(rules: &[&str], count: usize) -> Vec<Violation> {
    let rules: Value = rules.iter().map(|rule| json!({"rule": rule})).collect();
    let schema = json!({"type": "array", "items": {"type": "integer"}, "x-kubernetes-validations": rules});
    run(&schema, VARIABLE, &json!(vec![1; count]), None)
}

#[test]
fn one_rule_stops_at_its_cost_limit() {
    // The call costs 1 for each pair and 1 more, and its two arguments 1 each.
    let rules = ["sets.contains(self, self)", "false"];
    assert_eq!(messages(&on_integers(&rules, 999)), ": breaks the rule `false`");
    assert!(messages(&on_integers(&rules, 1000)).ends_with("limit of 1000000 for one rule, so no further rule ran"));
    let endless = "self.all(a, self.all(b, self.all(c, self.all(d, true)))) || true";
    assert!(messages(&on_integers(&[endless], 10_000)).contains("past the cost limit"));
}

#[test]
fn the_rules_of_one_value_share_a_budget() {
    let rules = ["sets.contains(self, self)"; 11];
    assert_eq!(on_integers(&rules[..10], 999), []);
    assert!(messages(&on_integers(&rules, 999)).contains("limit of 10000000 for all the rules of one value"));
}

#[test]
fn work_that_kubernetes_does_not_charge_for_is_bounded_too() {
    let doubled = |step: &str| format!("[self]{}.all(x, x == x)", format!(".map(x, {step})").repeat(60));
    for rule in [doubled("x + x"), doubled("[x, x]")] {
        let found = on_integers(&[&rule], 2);
        assert_eq!(found.iter().map(|found| found.kind).collect::<Vec<_>>(), [ViolationKind::NotChecked], "{rule}");
    }
}

#[test]
fn source_is_bounded() {
    let nested = |open: &str, close: &str, depth| format!("{}1{} != 0", open.repeat(depth), close.repeat(depth));
    for (label, rule, expected) in [
        ("brackets", nested("(", ")", 100), "true"),
        ("too many brackets", nested("(", ")", 20_000), "invalid"),
        ("calls", nested("dyn(", ")", 100), "true"),
        ("too many lists", nested("[", "]", 20_000), "invalid"),
        ("a sum", nested("1 + ", "", 240), "true"),
        ("too long a sum", nested("1+", "", 5000), "invalid"),
        ("too many fields", format!("self{}", ".a".repeat(5000)), "invalid"),
        ("alternatives do not nest", nested("false || ", "", 1000), "true"),
        ("too long", format!("'{}' != ''", "a".repeat(100_000)), "invalid"),
    ] {
        let (found, message) = outcome(&rule, VARIABLE);
        assert_eq!(found, expected, "{label}: {message}");
    }
}
