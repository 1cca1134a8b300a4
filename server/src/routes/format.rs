//! The formats of a report, and which one a request asks for.

use actix_web::http::header::{Accept, Quality};
use actix_web::mime::STAR;
use actix_web::{HttpMessage, HttpRequest};
use capi_check::report::{Command, Report};
use capi_check_view::{self as view, Detail, Hints};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

const HINTS: Hints = Hints {
    verbose: "verbose=true",
    text: "format=text",
    capi_version: "capiVersion",
    approve: "approve=",
    write: "kubectl capi-check",
    gate: as_parameter,
};

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Presentation {
    /// The format of the answer: `text` is the one to read on this page. Otherwise `Accept` chooses, or it is JSON.
    #[param(inline)]
    format: Option<Format>,
    /// Show every Cluster, Machine and value in full, in text, Markdown and HTML.
    verbose: Option<bool>,
    /// In JSON, give each long value of a change once, in `values`.
    compact: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Json,
    Text,
    Markdown,
    Html,
}

impl Presentation {
    pub fn format(self, request: &HttpRequest) -> Format {
        self.format.or_else(|| Format::accepted(&request.get_header()?)).unwrap_or(Format::Json)
    }

    /// `None` for JSON, which is not built as one text. `report` is then as it is to be written.
    pub fn show(self, report: &mut Report, format: Format) -> Result<Option<String>, view::Error> {
        let detail = Detail { is_full: self.verbose.unwrap_or_default(), hints: &HINTS };
        Ok(Some(match format {
            Format::Json => {
                if self.compact.unwrap_or_default() {
                    report.compact();
                }
                return Ok(None);
            }
            // The plugin has stderr for the findings. As comments, they leave the answer YAML.
            Format::Text if report.command == Command::Render => {
                let remarks = view::text(report, detail);
                remarks.lines().map(|line| format!("# {line}\n")).collect::<String>() + &view::objects(report)?
            }
            Format::Text => view::text(report, detail),
            Format::Markdown => view::markdown(report, detail),
            Format::Html => view::html(report, detail)?,
        }))
    }
}

impl Format {
    /// In the order of our preference.
    pub const ALL: [Self; 4] = [Self::Json, Self::Text, Self::Markdown, Self::Html];

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Text => "text/plain",
            Self::Markdown => "text/markdown",
            Self::Html => "text/html",
        }
    }

    /// HTTP libraries list several types at one quality, and expect JSON.
    fn accepted(accept: &Accept) -> Option<Self> {
        let ranked = Self::ALL.into_iter().rev().filter_map(|format| Some((format.rank(accept)?, format)));
        ranked.filter(|((quality, _), _)| *quality > Quality::ZERO).max_by_key(|(rank, _)| *rank).map(|(_, it)| it)
    }

    /// The quality of the entry that names this format most exactly, and how exactly it does.
    fn rank(self, accept: &Accept) -> Option<(Quality, u8)> {
        let (group, _) = self.media_type().split_once('/')?;
        let entries = accept.iter().filter_map(|entry| match (entry.item.type_(), entry.item.subtype()) {
            _ if entry.item.essence_str() == self.media_type() => Some((entry.quality, 2)),
            (named, STAR) if named == group => Some((entry.quality, 1)),
            (STAR, STAR) => Some((entry.quality, 0)),
            _ => None,
        });
        entries.max_by_key(|(_, exactness)| *exactness)
    }
}

/// `--max-replace 10%` as `maxReplace=10%`.
fn as_parameter(gate: &str) -> String {
    let (flag, value) = gate.split_once(' ').map_or((gate, String::new()), |(flag, value)| (flag, format!("={value}")));
    let mut words = flag.split('-').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..]) + &value
}
