//! The templates that name generated objects, tried on sample names.

use capi_check_go::template::{Dialect, Template};
use capi_check_schema::syntax::is_dns_subdomain;
use serde_json::{Map, json};

use super::validation::{Checked, Validation};
use crate::load::field_error::FieldError;
use crate::load::model::{Cursor, Naming};
use crate::report::codes::admission::INVALID_NAMING_TEMPLATE;

const RANDOM: &str = "{{ .random }}";
const SAMPLE_RANDOM: &str = "bcdfg";
const MAX_NAME_BYTES: usize = 63;

/// The one field that a template sees besides `.cluster.name` and `.random`, with the webhook's sample for it.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub object: &'static str,
    pub field: &'static str,
    pub sample: &'static str,
}

/// Checks the template for the names of Machines in `spec`.
pub(super) fn check_for_machines(validation: &mut Validation, spec: &Cursor, subject: Subject) -> Checked {
    let naming = Naming::read(spec, "machineNaming", "machineNamingStrategy")?;
    let Some(naming) = naming.filter(|naming| !naming.template.is_empty()) else { return Ok(()) };
    if !naming.template.contains(RANDOM) {
        let issue = FieldError::new(&INVALID_NAMING_TEMPLATE, naming.path.clone(), "the template has no random part");
        validation.push(issue.help(format!("add {RANDOM}, spaced exactly so")));
    }
    check(validation, &naming, Some(subject));
    Ok(())
}

pub(super) fn check(validation: &mut Validation, naming: &Naming, subject: Option<Subject>) {
    let mut data =
        Map::from_iter([("cluster".into(), json!({"name": "cluster"})), ("random".into(), SAMPLE_RANDOM.into())]);
    data.extend(subject.map(|it| (it.object.into(), json!({it.field: it.sample}))));
    let (message, help): (String, String) = match Template::parse(&naming.template, Dialect::Naming)
        .and_then(|it| it.render(&data))
    {
        Ok(rendered) if is_valid_name(&rendered.text) => return,
        Ok(_) => (
            "the template does not give a valid object name".into(),
            "make it lower-case letters, digits and inner `-.`".into(),
        ),
        Err(error) => {
            let own_field = subject.map(|it| format!(", .{}.{}", it.object, it.field)).unwrap_or_default();
            (format!("the template fails: {error}"), format!("use .cluster.name{own_field} and .random, without Sprig"))
        }
    };
    validation.push(FieldError::new(&INVALID_NAMING_TEMPLATE, naming.path.clone(), message).help(help));
}

/// A long name is cut to make room for a new random part.
fn is_valid_name(name: &str) -> bool {
    if name.len() <= MAX_NAME_BYTES {
        return is_dns_subdomain(name);
    }
    let kept = name.get(..MAX_NAME_BYTES - SAMPLE_RANDOM.len());
    kept.is_some_and(|kept| is_dns_subdomain(&format!("{kept}{SAMPLE_RANDOM}")))
}
