//! A MachineHealthCheck and an owner's settings for remediation, whatever their API version.

use std::fmt;
use std::ops::RangeInclusive;

use capi_check_go::parse_duration;
use capi_check_schema::path::FieldPath;
use jiff::SignedDuration;
use serde_json::Value;

use super::{Amount, Field};
use crate::base::json::Json;
use crate::base::labels;
use crate::load::before_after::ApiObject;
use crate::load::model::{Reference, Requirement, Truth};

const DEFAULT_STARTUP_TIME: SignedDuration = SignedDuration::from_mins(10);
const DEFAULT_MIN_HEALTHY_PERIOD: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone)]
pub(crate) struct HealthCheck {
    pub resource: ApiObject,
    pub selector: Vec<Requirement>,
    /// Those that every check has, and then its own. One is enough to make a Machine unhealthy.
    pub tests: Vec<Test>,
    pub limit: Limit,
    pub limit_path: FieldPath,
    /// The template of a request to another controller, which then remediates in the owner's place.
    pub external: Option<Reference>,
    pub is_paused: bool,
    /// Whether a topology writes it.
    pub is_generated: bool,
}

#[derive(Clone)]
pub(crate) struct Test {
    pub symptom: Symptom,
    /// How long the symptom must last.
    pub timeout: SignedDuration,
    pub path: FieldPath,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Symptom {
    Annotation,
    /// `failureReason` or `failureMessage`.
    Failure,
    NodeGone,
    NoNode,
    NodeCondition(String, Truth),
    MachineCondition(String, Truth),
}

/// How many of its Machines may be unhealthy for a check to act.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    AtMost(Amount),
    Between(usize, usize),
}

/// How often a control plane remediates the successors of one Machine.
pub(crate) struct Retries {
    pub max: Option<u64>,
    pub period: SignedDuration,
    /// A successor that has lasted this long starts the count anew.
    pub min_healthy_period: SignedDuration,
}

impl HealthCheck {
    pub fn new(resource: ApiObject) -> Self {
        let check = &*resource.value;
        let range = Field::read(check, &["spec.remediation.triggerIf.unhealthyInRange", "spec.unhealthyRange"], range);
        let most = &["spec.remediation.triggerIf.unhealthyLessThanOrEqualTo", "spec.maxUnhealthy"];
        let most = Field::read(check, most, Amount::read);
        let (limit, limit_path) = match range.value {
            Some(limit) => (limit, range.path()),
            None => (Limit::AtMost(most.value.unwrap_or(Amount::Percent(100))), most.path()),
        };
        let template = &["spec.remediation.templateRef", "spec.remediationTemplate"];
        Self {
            selector: Requirement::all_in(check.at("spec.selector")),
            tests: tests(check),
            limit,
            limit_path,
            external: Field::read(check, template, Reference::read).value,
            is_paused: resource.annotation(labels::PAUSED).is_some(),
            is_generated: check.at("metadata.labels").get(labels::TOPOLOGY_OWNED).is_some(),
            resource,
        }
    }

    /// How long it lets a symptom last. `None` when it does not look for it.
    pub fn timeout_for(&self, symptom: &Symptom) -> Option<SignedDuration> {
        self.tests.iter().filter(|test| test.symptom == *symptom).map(|test| test.timeout).min()
    }

    /// Whether every Machine that fails `other` fails this one too.
    pub fn is_as_strict_as(&self, other: &Self) -> bool {
        other.tests.iter().all(|test| self.timeout_for(&test.symptom).is_some_and(|own| own <= test.timeout))
    }
}

impl fmt::Display for HealthCheck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "MachineHealthCheck {}", self.resource.name())
    }
}

fn tests(check: &Value) -> Vec<Test> {
    let at_once = |symptom| Test { symptom, timeout: SignedDuration::ZERO, path: FieldPath::of("spec") };
    let mut tests = Vec::from([Symptom::Annotation, Symptom::Failure, Symptom::NodeGone].map(at_once));

    let startup = Field::read(check, &["spec.checks.nodeStartupTimeoutSeconds", "spec.nodeStartupTimeout"], duration);
    let timeout = startup.value.unwrap_or(DEFAULT_STARTUP_TIME);
    if !timeout.is_zero() {
        tests.push(Test { symptom: Symptom::NoNode, timeout, path: startup.path() });
    }
    let of_node = &["spec.checks.unhealthyNodeConditions", "spec.unhealthyConditions"];
    tests.extend(condition_tests(Field::read(check, of_node, Value::as_array), Symptom::NodeCondition));
    let of_machine = &["spec.checks.unhealthyMachineConditions", "spec.unhealthyMachineConditions"];
    tests.extend(condition_tests(Field::read(check, of_machine, Value::as_array), Symptom::MachineCondition));
    tests
}

fn condition_tests(list: Field<Option<&Vec<Value>>>, symptom: fn(String, Truth) -> Symptom) -> Vec<Test> {
    let mut tests = Vec::new();
    for (index, item) in list.value.into_iter().flatten().enumerate() {
        let status = match item.str_at("status") {
            "True" => Truth::True,
            "False" => Truth::False,
            "Unknown" => Truth::Unknown,
            // No condition has another status.
            _ => continue,
        };
        tests.push(Test {
            symptom: symptom(item.str_at("type").into(), status),
            timeout: Field::read(item, &["timeoutSeconds", "timeout"], duration).value.unwrap_or_default(),
            path: list.path().index(index),
        });
    }
    tests
}

/// `[3-5]`. The controller fails on any other text, and so allows no number.
fn range(value: &Value) -> Option<Limit> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    let bounds = || {
        let (least, most) = text.strip_prefix('[')?.strip_suffix(']')?.split_once('-')?;
        Some(Limit::Between(least.parse().ok()?, most.parse().ok()?))
    };
    Some(bounds().unwrap_or(Limit::Between(1, 0)))
}

/// Seconds in v1beta2, and a Go duration in v1beta1.
fn duration(value: &Value) -> Option<SignedDuration> {
    match value.as_str() {
        Some(text) => parse_duration(text).map(SignedDuration::from_nanos),
        None => value.as_i64().map(SignedDuration::from_secs),
    }
}

impl Limit {
    /// The numbers of unhealthy Machines, out of `total`, at which one is remediated. A percentage is rounded down.
    pub fn among(self, total: usize) -> RangeInclusive<usize> {
        let (least, most) = match self {
            Self::AtMost(Amount::Count(most)) => (1, most),
            Self::AtMost(Amount::Percent(percent)) => (1, percent.saturating_mul(total) / 100),
            Self::Between(least, most) => (least.max(1), most),
        };
        least..=most.min(total)
    }

    /// Whether both are percentages, and this one allows more of some total.
    pub fn is_larger_share_than(self, other: Self) -> bool {
        match (self, other) {
            (Self::AtMost(Amount::Percent(own)), Self::AtMost(Amount::Percent(other))) => own.min(100) > other,
            _ => false,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AtMost(Amount::Count(most)) => write!(f, "at most {most}"),
            Self::AtMost(Amount::Percent(percent)) => write!(f, "at most {percent}%, rounded down,"),
            Self::Between(least, most) => write!(f, "{least} to {most}"),
        }
    }
}

impl Retries {
    pub(super) fn read(settings: &Value) -> Self {
        let min_healthy = Field::read(settings, &["minHealthyPeriodSeconds", "minHealthyPeriod"], duration);
        Self {
            max: settings["maxRetry"].as_u64(),
            period: Field::read(settings, &["retryPeriodSeconds", "retryPeriod"], duration).value.unwrap_or_default(),
            min_healthy_period: min_healthy.value.unwrap_or(DEFAULT_MIN_HEALTHY_PERIOD),
        }
    }
}
