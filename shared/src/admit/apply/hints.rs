//! Help for a refusal whose cause does not show in the refused field.

use capi_check_schema::Schema;
use capi_check_schema::path::{FieldPath, Lookup};
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use crate::base::json::Json;
use crate::base::release::Release;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::diff::{self, Difference};
use crate::load::field_error::FieldError;
use crate::load::model::has_placeholder;

const MOST_FIELDS_NAMED: usize = 3;

/// A refused write. All values are in the manifest's API version.
pub(super) struct Refusal<'a> {
    pub endpoint: &'a Endpoint<'a>,
    pub manifest: Lookup<'a>,
    pub live: Option<Lookup<'a>>,
    pub merged: Lookup<'a>,
    /// What each manager other than the applier has set of `live`.
    pub shares: Vec<(&'a str, Lookup<'a>)>,
}

impl Refusal<'_> {
    pub fn explain(&self, issue: FieldError) -> FieldError {
        if !issue.is_error() || issue.path.steps().is_empty() {
            return issue;
        }
        let path = &issue.path;
        match self.placeholder(path).or_else(|| self.other_api_version(path)) {
            Some(help) => issue.help(help),
            None => match self.unwritten(path) {
                Some(origin) => {
                    let help = issue.help.iter().cloned().chain([origin]).collect::<Vec<_>>().join("; ");
                    issue.help(help)
                }
                None => issue,
            },
        }
    }

    /// `${NAME}` is at home in a shell command, so it is pointed out only in a value that is refused anyway.
    fn placeholder(&self, path: &FieldPath) -> Option<String> {
        has_placeholder(self.manifest.get(path)?.as_str()?).then(|| {
            "this looks like a ${VARIABLE} that was never substituted: run clusterctl generate or envsubst first".into()
        })
    }

    /// The field is written as the other of v1beta1 and v1beta2 has it.
    fn other_api_version(&self, path: &FieldPath) -> Option<String> {
        let Endpoint { kind, crds, .. } = *self.endpoint;
        let own = self.endpoint.versions?.requested;
        let other = if own == ApiVersion::V1Beta1 { ApiVersion::V1Beta2 } else { ApiVersion::V1Beta1 };
        let written = self.manifest.get(path)?;
        let mut part = json!({});
        path.put(&mut part, Some(written.clone()));
        let [own_schema, other_schema] = [own, other].map(|it| crds.stand_ins.get(kind, it.as_str(), Release::NEWEST));
        if has_the_shape(&*own_schema?, &part) || !has_the_shape(&*other_schema?, &part) {
            return None;
        }

        let mut converted = convert::fields_to(part.clone(), kind, own, crds);
        converted.take_at("apiVersion");
        let (own, other) = (own.as_str(), other.as_str());
        let forms = forms_in(&part, &converted);
        let remedy = match forms.as_slice() {
            [] => format!("{own} has no such field"),
            forms => format!("in {own} it is {}", forms[..forms.len().min(MOST_FIELDS_NAMED)].join(", ")),
        };
        Some(format!("this is how {other} writes it, and {remedy}: change the field, or the apiVersion"))
    }

    /// The refused value, or an item of it, comes from the stored object.
    fn unwritten(&self, path: &FieldPath) -> Option<String> {
        let stored = self.live.as_ref()?.get(path)?;
        let merged = self.merged.get(path)?;
        let what = match self.manifest.get(path) {
            None if diff::equal(stored, merged) => "this value",
            Some(Value::Array(written)) if merged.as_array()?.len() > written.len() => "every item of this list",
            _ => return None,
        };
        let owners = self.shares.iter().filter(|(_, share)| share.get(path).is_some());
        let owners: Vec<_> = owners.map(|(manager, _)| format!("{manager:?}")).collect();
        let source = match owners.as_slice() {
            [] => "the stored object".into(),
            owners => format!("what the manager {} has set on the stored object", owners.join(" and ")),
        };
        Some(format!("the manifest does not have {what}: the apply merges it with {source}"))
    }
}

/// Whether the schema declares every field of `part`, with the type that it has there.
fn has_the_shape(schema: &Schema, part: &Value) -> bool {
    schema.prune(&mut part.clone()).is_empty() && super::endpoint::type_violations(schema, part).is_empty()
}

/// Where `converted` has what `part` has, or else in which form.
fn forms_in(part: &Value, converted: &Value) -> Vec<String> {
    let form = |Difference { path, from, to }| match (from, to?) {
        (None, to) => Some(innermost(path, &to).to_string()),
        (Some(_), Value::Array(_)) => Some("a list of items with a name".into()),
        (Some(_), _) => Some("a map".into()),
    };
    diff::between(part, converted).into_iter().filter_map(form).collect()
}

/// Follows a value down for as long as it has one field.
fn innermost(path: FieldPath, value: &Value) -> FieldPath {
    match value.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.iter().next()) {
        Some((name, only)) => innermost(path.field(name), only),
        None => path,
    }
}
