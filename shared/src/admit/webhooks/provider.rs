//! The objects and updates that providers' webhooks refuse, as their tables have them.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::provider_tables::{Comparison, Consequence, Side, Table};
use crate::load::request::providers::{FieldEffect, Holder, InvalidObject};
use crate::report::codes::admission::IMMUTABLE_FIELD;
use crate::report::codes::variables::INVALID_VALUE;

pub(super) fn refusals(installation: &Installation, object: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let Some(table) = Table::of(installation, Kind::of_object(object)) else { return Vec::new() };
    let mut refusals = of_values(table, object);
    refusals.extend(old.into_iter().flat_map(|old| of_edits(table, object, old)));
    refusals
}

fn of_values(table: Table, object: &Value) -> Vec<FieldError> {
    if table.rules.invalid.is_empty() || !table.holds_for(object.str_at("apiVersion")) {
        return Vec::new();
    }
    let mut settled = Comparison::new(table);
    settled.add(Holder::Itself, object, object);
    let refusal = |InvalidObject { field, why, .. }: &InvalidObject| {
        let path = field.split().1.fold(FieldPath::root(), |path, name| path.field(name));
        FieldError::new(&INVALID_VALUE, path, format!("its provider refuses it: {why}"))
    };
    table.rules.invalid.iter().filter(|it| settled.holds(Side::New, &it.when) == Some(true)).map(refusal).collect()
}

fn of_edits(table: Table, object: &Value, old: &Value) -> Vec<FieldError> {
    let kind = Kind::of_object(object);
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
