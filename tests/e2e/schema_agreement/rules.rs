//! CEL: which rules compile, what each is estimated to cost, and what each gives.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use capi_check_tests::{ApiServer, open_crd};
use serde_json::{Value, json};

use super::{GROUP, NAMESPACE, assert_none, errors, expressions, findings};

const RULES: &str = "x-kubernetes-validations";
const ESTIMATE_LIMIT: u64 = 10_000_000;

static SUBJECT: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../shared/schema/src/cel/tests/subject.json")).unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
enum Estimate {
    DoesNotCompile,
    Cost(u64),
    OverTheLimit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    True,
    False,
    Error,
    NotChecked,
}

fn crd(kind: &str, spec: Value) -> Value {
    let mut crd = open_crd(GROUP, kind, &["v1"], "Namespaced");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = json!({"type": "object", "properties": {"spec": spec}});
    crd
}

fn object(kind: &str, spec: &Value) -> Value {
    json!({"apiVersion": format!("{GROUP}/v1"), "kind": kind, "metadata": {"name": "a", "namespace": NAMESPACE}, "spec": spec})
}

/// The field and the message of each reason for which the server would refuse this object.
fn causes(collection: &str, object: &Value) -> Vec<(String, String)> {
    let reply = ApiServer::shared().send("POST", &format!("{collection}?dryRun=All"), object);
    assert!([201, 422].contains(&reply.status), "{reply:?}");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let causes = reply.body["details"]["causes"].as_array().into_iter().flatten();
    causes.map(|cause| (text(&cause["field"]), text(&cause["message"]))).collect()
}

fn number_after(text: &str, marker: &str) -> Option<u64> {
    text.split_once(marker)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A list in which `rule` can run `times` times, which multiplies its estimate.
fn repeated(rule: &str, times: u64) -> Value {
    let mut items = SUBJECT["schema"].clone();
    items[RULES] = json!([{"rule": rule}]);
    json!({"type": "array", "maxItems": times, "items": items})
}

/// Reads each estimate from the refusal of a class in which the rule runs too often.
fn our_estimates(rules: &[String]) -> Vec<Estimate> {
    let times = ESTIMATE_LIMIT + 1;
    let variable = |(index, rule): (usize, &String)| json!({"name": format!("r{index}"), "required": false, "schema": {"openAPIV3Schema": repeated(rule, times)}});
    let template = |kind| json!({"templateRef": {"apiVersion": format!("{GROUP}/v1"), "kind": kind, "name": "a"}});
    let class = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "a"},
        "spec": {"infrastructure": template("ClusterTemplate"), "controlPlane": template("PlaneTemplate"),
            "variables": rules.iter().enumerate().map(variable).collect::<Value>()},
    });
    let mut estimates = vec![Estimate::Cost(0); rules.len()];
    for error in errors(&[class], &[]) {
        let Some(index) = number_after(error.path.as_deref().unwrap_or_default(), "variables[r") else { continue };
        estimates[index as usize] = match number_after(&error.message, "estimated cost of ") {
            _ if error.message.contains("does not compile") => Estimate::DoesNotCompile,
            Some(total) if total / times <= ESTIMATE_LIMIT => Estimate::Cost(total / times),
            _ => Estimate::OverTheLimit,
        };
    }
    estimates
}

/// The server does not tell its estimate, so each rule is sent as often as ours allows, and once more often.
fn assert_estimates_agree(rules: &[String], estimates: &[Estimate]) {
    let mut fields = serde_json::Map::new();
    for (index, (rule, estimate)) in rules.iter().zip(estimates).enumerate() {
        let allowed = if let Estimate::Cost(cost) = estimate { ESTIMATE_LIMIT / cost.max(&1) } else { 0 };
        fields.insert(format!("over{index}"), repeated(rule, allowed + 1));
        if allowed > 0 {
            fields.insert(format!("within{index}"), repeated(rule, allowed));
        }
    }
    let crd = crd("Estimate", json!({"type": "object", "properties": fields}));
    let mut causes = causes("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd);
    causes.retain(|(_, message)| !message.contains("cost total"));

    let mut differences = Vec::new();
    for (index, (rule, estimate)) in rules.iter().zip(estimates).enumerate() {
        let said = |name| {
            let cause = causes.iter().find(|(field, _)| field.contains(&format!("[{name}{index}]")));
            cause.map_or("", |(_, message)| message)
        };
        let (within, over) = (said("within"), said("over"));
        let agrees = match estimate {
            Estimate::Cost(0) => over.is_empty(),
            Estimate::Cost(_) | Estimate::OverTheLimit => within.is_empty() && over.contains("exceeds budget"),
            Estimate::DoesNotCompile => !over.is_empty() && !over.contains("exceeds budget"),
        };
        if !agrees {
            differences.push(format!("{rule}\n  we say {estimate:?}, the server {within:?} and {over:?}"));
        }
    }
    assert_none(&differences, rules.len());
}

/// Runs every rule on every value in both, and returns what the server gave.
fn agreed_outcomes(kind: &str, rules: &[&String], values: &[Value]) -> Vec<Outcome> {
    let mut schema = SUBJECT["schema"].clone();
    let numbered = |(index, rule)| json!({"rule": rule, "message": format!("number {index}")});
    schema[RULES] = rules.iter().enumerate().map(numbered).collect();
    let crd = crd(kind, schema);
    ApiServer::shared().load([crd.clone()]);
    let collection = format!("/apis/{GROUP}/v1/namespaces/{NAMESPACE}/{}s", kind.to_lowercase());

    let (mut outcomes, mut differences) = (Vec::new(), Vec::new());
    for object in values.iter().map(|value| object(kind, value)) {
        let causes = causes(&collection, &object);
        let theirs: BTreeMap<u64, &str> =
            causes.iter().map(|(_, said)| (number_after(said, "number ").expect(said), said.as_str())).collect();
        let findings = findings(&[crd.clone(), object.clone()], &[]);
        let ours: BTreeMap<u64, &str> = (findings.iter())
            .filter_map(|it| Some((number_after(&it.related.first()?.path, "validations[")?, it.message.as_str())))
            .collect();
        for (index, rule) in (0..).zip(rules) {
            let their_outcome = match theirs.get(&index) {
                None => Outcome::True,
                Some(said) if said.contains("rule: number") => Outcome::Error,
                Some(_) => Outcome::False,
            };
            let our_outcome = match ours.get(&index) {
                None => Outcome::True,
                Some(said) if said.contains("breaks a rule") => Outcome::False,
                Some(said) if said.contains("was not checked") => Outcome::NotChecked,
                Some(_) => Outcome::Error,
            };
            if our_outcome != their_outcome {
                let (ours, theirs) = (ours.get(&index), theirs.get(&index));
                differences.push(format!("{rule}\n  on {}\n  we say {ours:?}, the server {theirs:?}", object["spec"]));
            }
            outcomes.push(their_outcome);
        }
    }
    assert_none(&differences, outcomes.len());
    outcomes
}

/// The rules that compile and that together stay within the limit of one CRD.
fn agreed_affordable(rules: &[String]) -> Vec<&String> {
    let estimates = our_estimates(rules);
    assert_estimates_agree(rules, &estimates);
    let is_affordable = |estimate| matches!(estimate, Estimate::Cost(cost) if cost < ESTIMATE_LIMIT / 10);
    rules.iter().zip(estimates).filter_map(|(rule, estimate)| is_affordable(estimate).then_some(rule)).collect()
}

#[test]
fn the_table_of_the_unit_tests_is_what_the_server_does() {
    let lines = include_str!("../../../shared/schema/src/cel/tests/rules.txt").lines();
    let table: Vec<_> = lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')).collect();
    let rules: Vec<String> = table.iter().map(|(_, rule)| rule.to_string()).collect();
    let outcomes = agreed_outcomes("Table", &agreed_affordable(&rules), &[SUBJECT["value"].clone()]);
    let words: Vec<String> = outcomes.iter().map(|outcome| format!("{outcome:?}").to_lowercase()).collect();
    assert_eq!(words, table.iter().map(|(word, _)| *word).filter(|word| *word != "invalid").collect::<Vec<_>>());
}

#[test]
fn generated_rules_agree() {
    let random = &mut super::random(3);
    let rules: Vec<String> = (0..500).map(|_| expressions::rule(random)).collect();
    let values: Vec<Value> = (0..8).map(|_| expressions::value(random, &SUBJECT["value"])).collect();
    let outcomes = agreed_outcomes("Rule", &agreed_affordable(&rules), &values);
    for outcome in [Outcome::True, Outcome::False, Outcome::Error] {
        assert!(outcomes.iter().filter(|found| **found == outcome).count() > 200, "few are {outcome:?}");
    }
}

#[test]
fn rules_run_out_of_budget_on_the_same_value() {
    for (kind, rule, longest) in [
        ("Pair", "self.all(a, self.all(b, a <= b))", 407),
        ("Subset", "sets.contains(self, self)", 999),
        ("Mapping", "self.all(a, self.map(b, a + b).size() > 0)", 257),
    ] {
        let schema =
            json!({"type": "array", "maxItems": longest + 1, "items": {"type": "integer"}, RULES: [{"rule": rule}]});
        let crd = crd(kind, schema);
        ApiServer::shared().load([crd.clone()]);
        let collection = format!("/apis/{GROUP}/v1/namespaces/{NAMESPACE}/{}s", kind.to_lowercase());
        let refusals = [longest, longest + 1].map(|length| {
            let object = object(kind, &json!(vec![1; length]));
            (errors(&[crd.clone(), object.clone()], &[]).len(), causes(&collection, &object).len())
        });
        assert_eq!(refusals, [(0, 0), (1, 1)], "{rule}");
    }
}
