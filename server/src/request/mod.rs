//! Reading a request: its query, and a body of any of the three types. The specification says what each route takes,
//! so the page, the refusals and what is accepted cannot differ.

mod form;
mod json;
pub(crate) mod origin;
pub(crate) mod parameters;
mod shape;
mod uploads;

use serde::de::DeserializeOwned;

pub(crate) use json::with_options;
pub(crate) use uploads::{Input, Uploads};

use crate::body::{Body, Format};
use crate::openapi::Route;
use crate::refusal::Refusal;

/// What a body holds: a JSON request, or else files beside a request that sets nothing. `filename` names a body of plain
/// manifests, which is the first input of the route.
pub(crate) fn read<T: DeserializeOwned + Default>(
    route: Route,
    body: Body,
    filename: Option<String>,
) -> Result<(T, Option<Uploads>), Refusal> {
    let format = body.format.clone();
    let bytes = body.into_bytes()?;
    let uploads = match format {
        Format::Request => return Ok((json::read(route, &bytes)?, None)),
        Format::Manifests => Uploads::of_plain(route.inputs()[0], filename, bytes)?,
        Format::Form(content_type) => Uploads::of_form(form::read(route, content_type, bytes)?)?,
    };
    Ok((T::default(), Some(uploads)))
}
