//! A judged report in words, and in each format. Reads no file and prints nothing.

mod detail;
mod escape;
mod formats;
mod layout;
mod line;
mod several;
#[cfg(test)]
mod tests;

pub use detail::{Detail, Hints};
pub use formats::data::{json, write_json, yaml};
pub use formats::html::report as html;
pub use formats::junit::report as junit;
pub use formats::markdown::report as markdown;
pub use formats::sarif::{Place, Places, report as sarif};
pub use formats::text::{coloured, objects, paragraph, plain as text};
pub use line::{Line, Tone, count, error_lines};
pub use several::{Outcome, Several, Verdict};

/// A serializer refused a value.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// That of JSON.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// That of YAML.
    #[error(transparent)]
    Yaml(#[from] serde_saphyr::SerializeError),
    /// That of XML.
    #[error(transparent)]
    Xml(#[from] quick_junit::SerializeError),
}

type Result<T, E = Error> = std::result::Result<T, E>;
