//! A report to a response: judged against the gates, worded for its reader, and in the format that was asked for.

use std::io;

use actix_web::http::header::ContentType;
use actix_web::{HttpRequest, HttpResponse};
use capi_check::Error;
use capi_check::report::{Policy, Report};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Server;
use super::advice::Audience;
use crate::refusal::Refusal;
use crate::streamed;
use crate::workers::Turn;

/// `true` when the report has no error and crosses no gate.
pub(crate) const PASSED: &str = "capi-check-passed";
/// Longer JSON is written while it is sent.
const MAX_WHOLE_JSON_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Presentation {}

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
        let audience = Audience::of(request);
        let written = turn.run(move || {
            // The gates go first, so that the digest is that of a local run.
            let report = audience.word(outcome.map(|report| self.complete(report)))?;
            Ok((report.passed(), as_json(report)))
        });
        let (passed, written) = written.await?;
        let mut response = HttpResponse::Ok();
        response.content_type(ContentType::json()).insert_header((PASSED, passed.to_string()));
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
