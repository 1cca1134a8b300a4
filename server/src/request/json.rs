//! A JSON request. The parser only decides whether it is one, and the specification then says why not.

use capi_check::{budget, closest};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::shape::{self, Flaw, Mismatch};
use crate::openapi::Route;
use crate::problem::Kind;
use crate::refusal::Refusal;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const FOR_MANIFESTS: &str = "Send manifests, in YAML or JSON, as application/yaml or in a form";

pub(super) fn read<T: DeserializeOwned>(route: Route, body: &[u8]) -> Result<T, Refusal> {
    let json = body.strip_prefix(UTF8_MARK).unwrap_or(body);
    let example = format!(r#"{{"{}": [{{"name": "shop.yaml", "content": "…"}}]}}"#, route.inputs()[0].name());
    match json.trim_ascii_start().first() {
        Some(b'{') => {}
        Some(_) => {
            let detail = format!("the body must be an object in UTF-8, such as {example}. {FOR_MANIFESTS}");
            return Err(Kind::NotARequest.because(detail));
        }
        None => return Err(Kind::EmptyBody.because(format!("the body is empty: send a request such as {example}"))),
    }
    budget::spend_on_nodes(json);
    serde_json::from_slice(json).map_err(|error| match serde_json::from_slice::<Value>(json) {
        Err(error) if error.is_eof() => {
            Kind::BrokenJson.because("the JSON ends too early: close each string, list and object")
        }
        Err(error) => Kind::BrokenJson.because(format!(
            "the JSON is broken at {}: check the commas and quotes there, and write a file's line breaks as \\n. \
             A form takes files as they are",
            place(&error)
        )),
        Ok(request) if request.get("apiVersion").or(request.get("kind")).is_some() => {
            Kind::NotARequest.because(format!("the body is a manifest, and not a request. {FOR_MANIFESTS}"))
        }
        Ok(request) => explain(route, &request).unwrap_or_else(|| {
            let detail =
                format!("the field that ends at {} is given twice, is null, or cannot have this value", place(&error));
            Kind::InvalidField.because(detail + ": compare it with the schema in /docs")
        }),
    })
}

/// `options` of a body, with those of the URL in their place.
pub(crate) fn with_options<O: Serialize + DeserializeOwned>(
    route: Route,
    options: O,
    of_url: Map<String, Value>,
) -> Result<O, Refusal> {
    if of_url.is_empty() {
        return Ok(options);
    }
    let Ok(Value::Object(mut merged)) = serde_json::to_value(options) else { return Err(Refusal::Crashed) };
    merged.extend(of_url.clone());
    serde_json::from_value(merged.into()).map_err(|_| {
        let names = Vec::from_iter(of_url.keys().map(String::as_str)).join(", ");
        let unexplained = format!("one of {names} cannot have this value: compare them with the schema in /docs");
        let cause = explain(route, &json!({"options": of_url}));
        Kind::InvalidParameter.because(cause.map_or(unexplained, |cause| cause.to_string()))
    })
}

fn explain(route: Route, request: &Value) -> Option<Refusal> {
    let Mismatch { path, flaw } = shape::check(request, route.request()?, "").err()?;
    Some(match flaw {
        Flaw::Missing => Kind::InvalidField.because(format!("{path} is missing: add it")),
        Flaw::Expected(what) => Kind::InvalidField.because(format!("{path} must be {what}")),
        Flaw::Unknown { name, known } => {
            let advice = advise(route, &path, &name, &known);
            let owner = if path.is_empty() { "the request" } else { &path };
            Kind::UnknownField.because(format!("{owner} has no field {name:?}: {advice}"))
        }
    })
}

/// What to write in place of the field `name`, which may be a right one in the wrong place.
fn advise(route: Route, path: &str, name: &str, known: &[&str]) -> String {
    let may_be_misplaced = ["", "options"].contains(&path);
    let parameters = route.parameter_names().filter(|_| may_be_misplaced);
    let candidates: Vec<&str> = known.iter().copied().chain(parameters.map(|name| -> &str { name })).collect();
    let meant = if candidates.contains(&name) { Some(name) } else { closest(name, candidates) };
    match meant {
        Some(meant) if known.contains(&meant) => format!("did you mean {meant}?"),
        Some(meant) if route.has_option(meant) => format!("set options.{meant}, or the query parameter {meant}"),
        Some(meant) => format!("{meant} is a query parameter, so put it in the URL as ?{meant}=VALUE"),
        None => format!("it has {}", known.join(", ")),
    }
}

fn place(error: &serde_json::Error) -> String {
    format!("line {}, column {}", error.line(), error.column())
}
