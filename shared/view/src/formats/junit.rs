//! The report as JUnit XML. A test fails exactly where the exit status is 1.
//!
//! GitLab matches the tests of two branches by name, so no name holds a count, a line number or a revision.

use std::collections::HashMap;

use capi_check::report::{Finding, Gate, Report, Severity};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::escape::visible;
use crate::layout::{ClusterGroup, Layout, finding_section, other_outcomes, qualified, shown_clusters};
use crate::several::Several;
use crate::{Detail, Result};

/// JUnit XML, in which a test fails exactly where the report does.
pub fn report(report: &Report, detail: Detail) -> Result<String> {
    document(suites(report, detail, ""))
}

/// Each target's suites are named after it.
pub(crate) fn several(several: &Several) -> Result<String> {
    let Report { findings, gates, .. } = &several.repository;
    let mut all = vec![suite("findings", findings.iter().map(finding).chain(gates.iter().map(gate)))];
    for outcome in &several.outcomes {
        let prefix = format!("{}.", outcome.name);
        match &outcome.report {
            Ok(report) => all.extend(suites(report, outcome.detail, &prefix)),
            Err(error) => {
                let text: Vec<_> = error.lines().map(visible).collect();
                let case = failed("totals", "the target could not run", text.join("\n"));
                all.push(suite(&format!("{prefix}outcome"), [case].into_iter()));
            }
        }
    }
    document(all)
}

fn suites(report: &Report, detail: Detail, prefix: &str) -> [TestSuite; 3] {
    let layout = Layout::of(report, detail);
    // Many readers take a file with no test in it for a broken run, so the totals are always one.
    let totals = layout.opening.iter().chain(&layout.gates).chain([&layout.closing]);
    let totals = totals.map(|line| line.text()).collect::<Vec<_>>().join("\n");
    let clusters = shown_clusters(report, detail).into_iter().flat_map(|group| clusters(&group));
    let others = other_outcomes(report, detail).into_iter().chain(layout.assumptions).map(|section| {
        // A heading's counts follow a colon.
        let heading = section.heading.text();
        let name = heading.split_once(": ").map_or(heading.as_str(), |(name, _)| name);
        passed(name, format!("{heading}\n{}", section.body()))
    });
    [
        suite(&format!("{prefix}outcome"), [passed("totals", totals)].into_iter().chain(clusters).chain(others)),
        suite(&format!("{prefix}findings"), report.findings.iter().map(finding)),
        suite(&format!("{prefix}gates"), report.gates.iter().map(gate)),
    ]
}

fn document(suites: impl IntoIterator<Item = TestSuite>) -> Result<String> {
    let mut xml = quick_junit::Report::new("capi-check");
    xml.add_test_suites(suites.into_iter().filter(|suite| suite.tests > 0));
    Ok(xml.to_string()?)
}

fn suite(name: &str, cases: impl Iterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(name);
    let mut seen: HashMap<String, usize> = HashMap::new();
    for mut case in cases {
        // Of tests with one name GitLab keeps only one, and the other may be the failure.
        let number = seen.entry(case.name.as_str().into()).or_default();
        *number += 1;
        if *number > 1 {
            case.name = format!("{} ({number})", case.name.as_str()).into();
        }
        case.set_classname(format!("capi-check.{name}"));
        suite.add_test_case(case);
    }
    suite
}

/// A test for each Cluster, however they are grouped.
fn clusters(group: &ClusterGroup) -> Vec<TestCase> {
    let first = &group.members[0];
    let others = group.members[1..].iter().map(|name| passed(name, format!("The same result as {}", visible(first))));
    [passed(first, group.section.body())].into_iter().chain(others).collect()
}

fn finding(finding: &Finding) -> TestCase {
    let object = finding.object.as_ref().map(|it| format!("{} {}", it.kind, qualified(&it.namespace, &it.name)));
    let place = finding.source.as_ref().map(|source| without_revision(&source.file).to_owned());
    let name: Vec<_> = [finding.code.clone()].into_iter().chain(object.or(place)).chain(finding.path.clone()).collect();
    let section = finding_section(finding, &[]);
    let text = format!("{}\n{}", section.heading.text(), section.body());
    match finding.severity {
        Severity::Error => failed(&name.join(" "), &finding.message, text),
        Severity::Warning | Severity::Note => passed(&name.join(" "), text),
    }
}

fn without_revision(file: &str) -> &str {
    file.split_once(':').map_or(file, |(_, path)| path)
}

fn gate(gate: &Gate) -> TestCase {
    let text = visible(&gate.message).into_owned();
    if gate.crossed { failed(&gate.gate, &gate.message, text) } else { passed(&gate.gate, text) }
}

fn passed(name: &str, text: String) -> TestCase {
    let mut case = TestCase::new(visible(name), TestCaseStatus::success());
    case.set_system_out(text);
    case
}

fn failed(name: &str, message: &str, text: String) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_message(visible(message)).set_description(text);
    TestCase::new(visible(name), status)
}
