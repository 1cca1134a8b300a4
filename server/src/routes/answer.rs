//! A report to a response: judged against the gates, worded for its reader, and in the format that was asked for.

use std::io;

use actix_web::http::header::{CONTENT_SECURITY_POLICY, VARY};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::Error;
use capi_check::report::{Policy, Report};

use super::Server;
use super::advice::Audience;
use super::format::{Format, Presentation};
use crate::problem::Kind;
use crate::refusal::Refusal;
use crate::streamed;
use crate::workers::Turn;

/// `true` when the report has no error and crosses no gate.
pub(crate) const PASSED: &str = "capi-check-passed";
/// The page's own policy admits only its script and style. This keeps it from the origin of /docs, where tokens are.
const PAGE_POLICY: &str = "sandbox allow-scripts; frame-ancestors 'none'";
/// Longer JSON is written while it is sent.
const MAX_WHOLE_JSON_BYTES: usize = 1 << 20;

/// What becomes of a report once the core has made it.
#[derive(Default)]
pub(super) struct Answer {
    pub presentation: Presentation,
    pub policy: Option<Policy>,
    /// What the server took for granted, beside the core.
    pub assumptions: Vec<String>,
}

impl Answer {
    pub async fn give(
        self,
        outcome: Result<Report, Error>,
        server: &Server,
        request: &HttpRequest,
        turn: &Turn,
    ) -> Result<HttpResponse, Refusal> {
        let (audience, presentation) = (Audience::of(request), self.presentation);
        let format = presentation.format(request);
        let max_bytes = server.memory.limit();
        let written = turn.run(move || {
            // The gates go first, so that the digest is that of a local run.
            let mut report = audience.word(outcome.map(|report| self.complete(report)))?;
            let shown = presentation.show(&mut report, format).or(Err(Refusal::Crashed))?;
            let passed = report.passed();
            match shown {
                Some(text) => Ok((passed, Written::Whole(text.into()))),
                None => Ok((passed, as_json(report, max_bytes)?)),
            }
        });
        let (passed, written) = written.await?;
        let mut response = HttpResponse::Ok();
        let charset = if format == Format::Json { "" } else { "; charset=utf-8" };
        response.content_type(format!("{}{charset}", format.media_type()));
        response.insert_header((PASSED, passed.to_string())).insert_header((VARY, "accept"));
        if format == Format::Html {
            response.insert_header((CONTENT_SECURITY_POLICY, PAGE_POLICY));
        }
        Ok(match written {
            Written::Whole(bytes) => response.body(bytes),
            Written::Streamed(report) => response.body(streamed::json(report, server, turn)?),
        })
    }

    fn complete(self, mut report: Report) -> Report {
        report.assumptions.extend(self.assumptions);
        if let Some(policy) = &self.policy {
            report.judge(policy);
        }
        report
    }
}

enum Written {
    Whole(Vec<u8>),
    Streamed(Box<Report>),
}

/// Long JSON is measured first. Its values are shared, so a small request could otherwise ask for endless writing.
fn as_json(report: Report, max_bytes: usize) -> Result<Written, Refusal> {
    let mut json = Measured { start: Vec::new(), length: 0, max_bytes };
    if serde_json::to_writer(&mut json, &report).is_err() {
        return Err(Kind::AnswerTooLong.because(format!(
            "the report is longer than the limit of {} MiB (--max-memory-mib): ask for compact=true, or check fewer \
             Machines at once",
            max_bytes >> 20
        )));
    }
    Ok(if json.start.len() == json.length { Written::Whole(json.start) } else { Written::Streamed(Box::new(report)) })
}

/// Keeps the start of a text, and counts the rest.
struct Measured {
    start: Vec<u8>,
    length: usize,
    max_bytes: usize,
}

impl io::Write for Measured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len();
        if self.length > self.max_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if self.length <= MAX_WHOLE_JSON_BYTES {
            self.start.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
