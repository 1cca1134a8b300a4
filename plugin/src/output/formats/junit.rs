//! The report as JUnit XML. A test fails exactly where the exit status is 1.

use anyhow::Result;
use capi_check::report::{Finding, Gate, Report, Severity};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::output::escape::visible;
use crate::output::layout::{Layout, finding_section, qualified};

pub(in crate::output) fn report(report: &Report, layout: &Layout) -> Result<String> {
    // Many readers take a file with no test in it for a broken run, so the totals are always one.
    let totals = layout.opening.iter().chain([&layout.closing]).map(|line| line.text()).collect::<Vec<_>>().join("\n");
    let sections = layout.outcomes.iter().chain(&layout.assumptions);
    let outcomes = sections.map(|section| passed(&section.heading.text(), section.body()));
    let suites = [
        suite("outcome", [passed("totals", totals)].into_iter().chain(outcomes)),
        suite("findings", report.findings.iter().map(finding)),
        suite("gates", report.gates.iter().map(gate)),
    ];
    let mut xml = quick_junit::Report::new("capi-check");
    xml.add_test_suites(suites.into_iter().filter(|suite| suite.tests > 0));
    Ok(xml.to_string()?)
}

fn suite(name: &str, cases: impl Iterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(name);
    for mut case in cases {
        case.set_classname(format!("capi-check.{name}"));
        suite.add_test_case(case);
    }
    suite
}

fn finding(finding: &Finding) -> TestCase {
    let object = finding.object.as_ref().map(|it| format!("{} {}", it.kind, qualified(&it.namespace, &it.name)));
    let place = finding.source.as_ref().map(|source| format!("{}:{}", source.file, source.line));
    let name: Vec<_> = [finding.code.clone()].into_iter().chain(object.or(place)).chain(finding.path.clone()).collect();
    let section = finding_section(finding, &[]);
    let text = format!("{}\n{}", section.heading.text(), section.body());
    match finding.severity {
        Severity::Error => failed(&name.join(" "), &finding.message, text),
        Severity::Warning | Severity::Note => passed(&name.join(" "), text),
    }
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
