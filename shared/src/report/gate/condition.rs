//! The values of `--fail-on` and `--max-replace`.

use std::fmt;
use std::str::FromStr;

use capi_check_schema::syntax::closest;

use crate::base::error::Error;
use crate::report::{Code, Effect};

/// An outcome that fails a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Any warning that is not silenced.
    Warning,
    /// Any such warning that the base does not have too.
    NewWarning,
    /// Any Machine whose outcome is unknown.
    Unknown,
    /// Any Machine that is outdated but held.
    Held,
    /// Any Machine that is replaced, deleted, unknown or scheduled for replacement.
    Replace,
    /// The same or an update in place, of a control plane, or a hosted one that is upgraded, restarted or unknown.
    ControlPlane,
    /// Anything that does this, or may, to a hub or an agent of Open Cluster Management.
    Effect(Effect),
    /// Any finding or reason of this code.
    Code(&'static Code),
}

/// How many Machines may be replaced, deleted, unknown or scheduled for replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// This many.
    Count(usize),
    /// This share of the Machines that the gate counts, rounded down.
    Percent(u8),
}

impl Condition {
    /// Every condition: the outcomes, then the codes.
    pub fn all() -> impl Iterator<Item = Self> {
        let outcomes = [Self::Warning, Self::NewWarning, Self::Unknown, Self::Held, Self::Replace, Self::ControlPlane];
        // A code that has the name of its effect is gated as that.
        let codes = Code::all().into_iter().filter(|code| code.effects.iter().all(|it| it.name() != code.name));
        outcomes.into_iter().chain(Effect::ALL.map(Self::Effect)).chain(codes.map(Self::Code))
    }

    /// Whether a Machine that goes unseen could cross it.
    pub(super) fn counts_losses(&self) -> bool {
        matches!(self, Self::Unknown | Self::Replace | Self::ControlPlane)
    }

    /// What it is called on the command line.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::NewWarning => "new-warning",
            Self::Unknown => "unknown",
            Self::Held => "held",
            Self::Replace => "replace",
            Self::ControlPlane => "control-plane",
            Self::Effect(effect) => effect.name(),
            Self::Code(code) => code.name,
        }
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all().find(|condition| condition.name() == name).ok_or_else(|| {
            Error::BadOption(match closest(name, Self::all().map(|condition| condition.name())) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => "expected warning, new-warning, unknown, held, replace, control-plane, restart, \
                         re-registration, eviction, or a code that `explain` lists"
                    .into(),
            })
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Limit {
    pub(super) fn out_of(self, machines: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => machines * usize::from(percent) / 100,
        }
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().filter(|percent| *percent <= 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        limit.ok_or_else(|| Error::BadOption("expected a count such as 5, or a whole percentage up to 100%".into()))
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}
