//! The gates as query parameters. Doc comments on fields are their text in the specification.

use capi_check::closest;
use capi_check::report::{Code, Command, Condition, Policy};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::problem::Kind;
use crate::refusal::Refusal;

#[derive(Default, PartialEq, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(crate) struct Gates {
    /// Gate on `warning`, `new-warning`, `unknown`, `held`, `replace`, `control-plane`, `restart`, `re-registration`,
    /// `eviction`, or a code.
    fail_on: Option<Vec<String>>,
    /// Leave out the findings of these codes.
    ignore: Option<Vec<String>>,
}

/// Those that the `ocm` routes lack.
#[derive(Default, PartialEq, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(crate) struct MachineGates {
    /// Gate on more Machines than this being replaced, deleted or unknown: a count, or a share such as `10%`.
    max_replace: Option<String>,
    /// Gate on the rollout needing more hosts than this beyond today's.
    max_spare_hosts: Option<usize>,
    /// Let the plan with one of these digests past the gates, and no other.
    approve: Option<Vec<String>>,
}

impl Gates {
    /// `None` when nothing is asked.
    pub fn policy(self, on_machines: MachineGates) -> Result<Option<Policy>, Refusal> {
        if self == Self::default() && on_machines == MachineGates::default() {
            return Ok(None);
        }
        let MachineGates { max_replace, max_spare_hosts, approve } = on_machines;
        let no_limit =
            |_| Kind::InvalidParameter.because("maxReplace must be a count such as 5, or a share up to 100%");
        Ok(Some(Policy {
            fail_on: self.fail_on.iter().flatten().map(|name| condition(name)).collect::<Result<_, _>>()?,
            max_replace: max_replace.map(|text| text.parse()).transpose().map_err(no_limit)?,
            max_spare_hosts,
            ignore: self.ignore.iter().flatten().map(|name| code(name)).collect::<Result<_, _>>()?,
            approve: approve.unwrap_or_default(),
        }))
    }
}

/// Refuses a gate of which an `ocm` route sees nothing.
pub(super) fn check_for_ocm(policy: &Policy, command: Command) -> Result<(), Refusal> {
    let is_judged = |it: Condition| Policy { fail_on: vec![it], ..Policy::default() }.check_for_ocm(command).is_ok();
    match policy.fail_on.iter().find(|condition| !is_judged(**condition)) {
        Some(it) => Err(Kind::UnusableOption.because(format!("this route cannot judge failOn={it}: ask /v1/plan"))),
        None => Ok(()),
    }
}

fn condition(name: &str) -> Result<Condition, Refusal> {
    name.parse().map_err(|_| {
        let outcomes = Condition::all().filter(|it| !matches!(it, Condition::Code(_))).map(|it| it.name());
        let choices = format!("{}, or a code", Vec::from_iter(outcomes).join(", "));
        unknown("failOn", name, closest(name, Condition::all().map(|it| it.name())), &choices)
    })
}

fn code(name: &str) -> Result<&'static Code, Refusal> {
    let meant = || closest(name, Code::all().into_iter().map(|code| code.name));
    Code::find(name).ok_or_else(|| unknown("ignore", name, meant(), "a code"))
}

fn unknown(parameter: &str, name: &str, meant: Option<&str>, choices: &str) -> Refusal {
    let advice =
        meant.map_or_else(|| format!("give {choices} that /v1/codes lists"), |it| format!("did you mean {it}?"));
    Kind::InvalidParameter.because(format!("{parameter} cannot be {name:?}: {advice}"))
}
