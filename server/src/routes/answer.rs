//! A report to a response: judged against the gates, worded for its reader, and in the format that was asked for.

use actix_web::http::header::ContentType;
use actix_web::{HttpRequest, HttpResponse};
use capi_check::Error;
use capi_check::report::{Policy, Report};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Serialised;
use super::advice::Audience;
use crate::refusal::Refusal;
use crate::workers::Turn;

/// `true` when the report has no error and crosses no gate.
pub(crate) const PASSED: &str = "capi-check-passed";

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
        request: &HttpRequest,
        turn: &Turn,
    ) -> Result<HttpResponse, Refusal> {
        let audience = Audience::of(request);
        let written = turn.run(move || {
            // The gates go first, so that the digest is that of a local run.
            let report = audience.word(outcome.map(|report| self.complete(report)))?;
            Ok((report.passed(), Serialised::of(&report)?))
        });
        let (passed, body) = written.await?;
        Ok(HttpResponse::Ok()
            .content_type(ContentType::json())
            .insert_header((PASSED, passed.to_string()))
            .body(body.0))
    }

    fn complete(self, mut report: Report) -> Report {
        report.assumptions.extend(self.assumptions);
        if let Some(policy) = &self.policy {
            report.judge(policy);
        }
        report
    }
}
