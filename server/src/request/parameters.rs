//! A URL's query, read by the parameters that the specification gives its route.

use actix_web::HttpRequest;
use actix_web::web::QueryConfig;
use capi_check::closest;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use utoipa::openapi::{Schema, SchemaFormat, Type};

use super::shape::{self, Flaw, Mismatch};
use crate::openapi::{JSON_FORMAT, Route, resolve, type_of};
use crate::problem::Kind;
use crate::refusal::Refusal;

/// Unlike the framework's `Query`, it reads lists, and lets `T` flatten other structs.
pub(crate) fn read<T: DeserializeOwned>(request: &HttpRequest) -> Result<T, Refusal> {
    serde_json::from_value(values(request)?.into()).map_err(|_| unexplained())
}

/// Has the framework's `Query` refuse in the same words.
pub(crate) fn refusals() -> QueryConfig {
    QueryConfig::default().error_handler(|_, request| values(request).err().unwrap_or_else(unexplained).into())
}

fn values(request: &HttpRequest) -> Result<Map<String, Value>, Refusal> {
    let route = Route::of(request)?;
    let mut values = Map::new();
    for (name, text) in url::form_urlencoded::parse(request.query_string().as_bytes()) {
        let schema = route.parameter(&name).ok_or_else(|| unknown(route, &name))?;
        let value = parse(&name, &text, resolve(schema))?;
        // An option that takes JSON is checked when it joins the body's.
        if !takes_json(resolve(schema))
            && let Err(Mismatch { flaw: Flaw::Expected(what), .. }) = shape::check(&value, schema, "")
        {
            let plus = if text.contains(' ') { ". In a URL, write + as %2B" } else { "" };
            return Err(Kind::InvalidParameter.because(format!("{name} must be {what}{plus}")));
        }
        match (values.get_mut(&*name), value) {
            (None, value) => _ = values.insert(name.into(), value),
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            // Whichever of two limits were dropped, a gate might pass that should not.
            (Some(_), _) => return Err(Kind::InvalidParameter.because(format!("{name} is given twice: give it once"))),
        }
    }
    Ok(values)
}

/// A text that is not of the schema's type stays a string, which the schema then refuses.
fn parse(name: &str, text: &str, schema: Option<&Schema>) -> Result<Value, Refusal> {
    Ok(match schema {
        Some(Schema::Array(_)) => text.split(',').collect(),
        _ if takes_json(schema) => {
            let detail = || format!("{name} must be JSON, as options.{name} is in a JSON body");
            serde_json::from_str(text).map_err(|_| Kind::InvalidParameter.because(detail()))?
        }
        Some(Schema::Object(object)) => match type_of(object) {
            Some(Type::Boolean) => text.parse::<bool>().map_or_else(|_| text.into(), Value::from),
            Some(Type::Integer) => text.parse::<i64>().map_or_else(|_| text.into(), Value::from),
            _ => text.into(),
        },
        _ => text.into(),
    })
}

fn takes_json(schema: Option<&Schema>) -> bool {
    matches!(schema, Some(Schema::Object(object)) if object.format == Some(SchemaFormat::Custom(JSON_FORMAT.into())))
}

fn unknown(route: Route, name: &str) -> Refusal {
    // Users of the plugin write max-replace, and readers of the JSON request options.prune.
    let bare = name.trim_start_matches("options.").replace(['-', '_'], "");
    let meant =
        route.parameter_names().find(|known| *known == bare).or_else(|| closest(&bare, route.parameter_names()));
    let advice = match meant {
        _ if route.inputs().iter().any(|input| input.name() == name) => {
            format!("files go in the body, as curl -F {name}=@FILE sends them")
        }
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("it takes {}", Vec::from_iter(route.parameter_names()).join(", ")),
    };
    Kind::UnknownParameter.because(format!("this route has no parameter {name:?}: {advice}"))
}

fn unexplained() -> Refusal {
    Kind::InvalidParameter.because("a parameter cannot have this value: compare the query with the route's in /docs")
}
