//! Splitting a `multipart/form-data` body, which is in memory already.

use std::pin::pin;

use actix_multipart::{Field, Multipart, MultipartError};
use actix_web::http::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use capi_check::{budget, closest};
use futures::{FutureExt, TryStreamExt, stream};

use super::Input;
use crate::openapi::Route;
use crate::problem::Kind;
use crate::refusal::Refusal;

/// Both sides of a fleet that has a file for each Cluster fit.
const MAX_PARTS: usize = 10_000;

pub(super) struct Part {
    pub input: Input,
    /// Absent for a text field, and empty for a file picker in which nothing was picked.
    pub filename: Option<String>,
    pub bytes: Vec<u8>,
}

pub(super) fn read(route: Route, content_type: HeaderValue, body: Vec<u8>) -> Result<Vec<Part>, Refusal> {
    if body.is_empty() {
        let first = route.inputs()[0].name();
        return Err(Kind::EmptyBody.because(format!("the body is empty: send a form, as curl -F {first}=@FILE does")));
    }
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, content_type);
    let mut form = Multipart::new(&headers, stream::iter([Ok(body.into())]));
    let mut parts = Vec::new();
    while let Some(mut field) = finish(form.try_next()).map_err(broken)? {
        if parts.len() == MAX_PARTS {
            let detail = format!("the form has more than {MAX_PARTS} parts: join files, with --- between them");
            return Err(Kind::TooManyParts.because(detail));
        }
        let input = input_named(route, field.name().unwrap_or_default())?;
        refuse_encoding(&field)?;
        let mut part = Part { input, filename: filename(&field), bytes: Vec::new() };
        while let Some(piece) = finish(field.try_next()).map_err(broken)? {
            part.bytes.extend_from_slice(&piece);
        }
        part.bytes.shrink_to_fit();
        parts.push(part);
    }
    Ok(parts)
}

/// The reader has nothing to wait for, and only pauses between pieces. There the check may be stopped.
fn finish<T>(reading: impl Future<Output = T>) -> T {
    let mut reading = pin!(reading);
    loop {
        budget::step();
        if let Some(read) = reading.as_mut().now_or_never() {
            return read;
        }
    }
}

/// RFC 7578 has senders use none, and an encoded file would be misread.
fn refuse_encoding(field: &Field) -> Result<(), Refusal> {
    let is_plain = |name: &HeaderValue| {
        ["7bit", "8bit", "binary"].iter().any(|it| name.as_bytes().eq_ignore_ascii_case(it.as_bytes()))
    };
    if field.headers().get_all("content-transfer-encoding").all(is_plain) {
        return Ok(());
    }
    Err(Kind::UnsupportedEncoding.because("a part has a Content-Transfer-Encoding: send each file as it is"))
}

fn filename(field: &Field) -> Option<String> {
    let disposition = field.content_disposition()?;
    let encoded = disposition.get_filename_ext().map(|name| String::from_utf8_lossy(&name.value).into_owned());
    encoded.or_else(|| disposition.get_filename().map(String::from))
}

fn input_named(route: Route, name: &str) -> Result<Input, Refusal> {
    if let Some(input) = route.inputs().iter().find(|input| input.name() == name) {
        return Ok(*input);
    }
    let names: Vec<_> = route.inputs().iter().map(|input| input.name()).collect();
    let advice = if route.parameter(name).is_some() {
        format!("it is a query parameter, so put it in the URL as ?{name}=VALUE")
    } else if let Some(meant) = closest(name, names.iter().copied()) {
        format!("did you mean {meant}?")
    } else {
        format!("it takes {}, and options go in the URL", names.join(", "))
    };
    Err(Kind::UnknownPart.because(format!("this route's form has no part {name:?}: {advice}")))
}

fn broken(_: MultipartError) -> Refusal {
    Kind::BrokenForm.because(
        "the form is cut short, has a part with no name or with several files, or does not use the boundary that its \
         Content-Type names: let your HTTP client write both the form and that header, with a part for each file, as \
         curl -F files=@a.yaml -F files=@b.yaml does",
    )
}
