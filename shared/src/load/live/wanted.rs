//! One list that a check asks for.

use crate::base::kinds::Kind;
use crate::load::coverage::{KindName, Need};

/// The objects of a kind in a namespace, or in all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wanted {
    pub kind: KindName,
    pub namespace: Option<String>,
    /// What goes unchecked without them. `None` when there is no verdict without them.
    pub need: Option<Need>,
    /// Empty for any.
    pub api_version: String,
}

impl Wanted {
    pub fn new(kind: Kind, namespace: Option<&str>, need: Option<Need>) -> Self {
        Self { kind: kind.into(), namespace: namespace.map(Into::into), need, api_version: String::new() }
    }

    pub fn at(self, api_version: &str) -> Self {
        Self { api_version: api_version.into(), ..self }
    }
}
