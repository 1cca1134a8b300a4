//! The updates that providers' webhooks refuse, as their tables have them.

use serde_json::Value;

use crate::base::kinds::Kind;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::provider_tables::{Comparison, Consequence, Table};
use crate::load::request::providers::{FieldEffect, Holder};
use crate::report::codes::admission::IMMUTABLE_FIELD;

pub(super) fn refusals(installation: &Installation, object: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let kind = Kind::of_object(object);
    let Some(old) = old else { return Vec::new() };
    let Some(table) = Table::of(installation, kind) else { return Vec::new() };
    let mut comparison = Comparison::new(table);
    comparison.add(Holder::Itself, old, object);

    let mut refused = comparison.consequences();
    refused.retain(|it| it.effect == Some(FieldEffect::Refused));
    let help = if kind.is_template() {
        // One mistake, however many fields it has edited.
        refused.truncate(1);
        "give the edited template a new name, and refer to that"
    } else {
        "put the old value back"
    };
    let refusal = |Consequence { difference, why, .. }| {
        let why = why.unwrap_or_else(|| format!("this field of a stored {} cannot change", kind.name));
        FieldError::new(&IMMUTABLE_FIELD, difference.path, format!("its provider refuses the edit: {why}")).help(help)
    };
    refused.into_iter().map(refusal).collect()
}
