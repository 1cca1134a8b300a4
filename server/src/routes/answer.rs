//! A report to a response: judged against the gates, worded for its reader, and in the format that was asked for.

use std::io;

use actix_web::http::header::{CONTENT_SECURITY_POLICY, VARY};
use actix_web::{HttpRequest, HttpResponse};
use capi_check::Error;
use capi_check::report::{Policy, Report};

use super::Server;
use super::advice::Audience;
use super::format::{Format, Presentation};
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
        let written = turn.run(move || {
            // The gates go first, so that the digest is that of a local run.
            let mut report = audience.word(outcome.map(|report| self.complete(report)))?;
            let shown = presentation.show(&mut report, format).or(Err(Refusal::Crashed))?;
            Ok((report.passed(), shown.map_or_else(|| as_json(report), |text| Written::Whole(text.into()))))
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
            Written::TooLong(report) => response.body(streamed::json(report, server, turn)?),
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
    TooLong(Box<Report>),
}

fn as_json(report: Report) -> Written {
    let mut json = Capped(Vec::new());
    match serde_json::to_writer(&mut json, &report) {
        Ok(()) => Written::Whole(json.0),
        Err(_) => Written::TooLong(Box::new(report)),
    }
}

struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_WHOLE_JSON_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
