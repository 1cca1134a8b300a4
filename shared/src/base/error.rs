//! Why there is no report.

/// Why a check could not run at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An option has a value that cannot be used.
    #[error("{0}")]
    BadOption(String),
    /// The input gives nothing to work on, or is of a format that this release cannot read.
    #[error("{0}")]
    BadInput(String),
    /// What the options name is not in the input.
    #[error("{0}")]
    NotFound(String),
    /// A front's [budget](crate::budget) stopped the check.
    #[error("the check was cancelled")]
    Cancelled,
}
