//! What a health check brings about for one Machine.

use crate::report::Reason;

#[derive(Clone, Debug)]
pub(super) struct Remediation {
    pub fate: Fate,
    pub reasons: Vec<Reason>,
}

impl Remediation {
    pub fn new(fate: Fate, reason: Reason) -> Self {
        Self { fate, reasons: vec![reason] }
    }

    /// Lessens its fate, for a reason that is then told first.
    pub fn limited(mut self, fate: Fate, reason: Reason) -> Self {
        self.reasons.insert(0, reason);
        Self { fate: fate.min(self.fate), ..self }
    }

    /// Only a Machine that is due to go is held.
    pub fn stopped(self, reason: Reason) -> Option<Self> {
        (self.fate != Fate::Possible).then(|| self.limited(Fate::Held, reason))
    }

    pub fn graver(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        [second, first].into_iter().flatten().max_by_key(|it| it.fate)
    }
}

/// The last is the one that counts, where several checks have a say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Held,
    Possible,
    Certain,
}
