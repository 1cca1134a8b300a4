//! What can be said of a change.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// A rule reads it, and says what it does.
    Rule,
    /// It removes no Machine, for this reason.
    Harmless(&'static str),
    /// As harmless, where its author most likely expects an effect.
    Misleading(&'static str),
    /// The Machines that it reaches are unknown.
    Open,
}
