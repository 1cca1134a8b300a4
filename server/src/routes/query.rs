//! The query of a check. Doc comments on fields are their text in the specification.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::IntoParams;

use super::format::Presentation;
use super::gates::{Gates, MachineGates};

/// What the URL sets wins over the body.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CheckQuery {
    #[serde(flatten)]
    pub presentation: Presentation,
    #[serde(flatten)]
    pub gates: Gates,
    #[serde(flatten)]
    pub machine_gates: MachineGates,
    #[serde(flatten)]
    pub plain: PlainBody,
    pub live: Option<bool>,
    pub all_namespaces: Option<bool>,
    pub rendered: Option<bool>,
    pub at: Option<Timestamp>,
    /// All the rest, by their names in the request's `options`.
    #[serde(flatten)]
    pub options: Map<String, Value>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PlainBody {
    /// What findings call a body of type `application/yaml`. Only a label: nothing is read from it.
    pub filename: Option<String>,
}
