//! Names and small tools that every floor uses.

pub(crate) mod error;
pub(crate) mod json;
pub(crate) mod kinds;
pub(crate) mod labels;
pub(crate) mod needles;
pub(crate) mod release;
