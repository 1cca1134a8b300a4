//! The one builtin that v1.11 removed.

use serde_json::{Value, json};

use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::model::{Class, Operation};
use crate::report::codes::migration::MIGRATION_REVIEW;

const IP_FAMILY: &str = "builtin.cluster.network.ipFamily";
/// The pods' family, or else the services', as v1.10 worked it out.
const DERIVED: &str = r#"{{ $cidrs := join "," (.builtin.cluster.network.pods | default .builtin.cluster.network.services) }}{{ if not (contains ":" $cidrs) }}IPv4{{ else if contains "." $cidrs }}DualStack{{ else }}IPv6{{ end }}"#;

fn operations(class: &Class) -> impl Iterator<Item = &Operation> {
    class.patches.iter().flat_map(|patch| &patch.definitions).flat_map(|definition| &definition.json_patches)
}

/// A class that names it as a `variable` is refused by later releases, so its Machines have the value of v1.10.
pub(crate) fn derive_ip_family(class: &mut Value) {
    let Ok(read) = Class::read(class) else { return };
    for operation in operations(&read).filter(|operation| operation.variable.as_deref() == Some(IP_FAMILY)) {
        let mut written = operation.path.get(class).cloned().unwrap_or_default();
        written.set_at("valueFrom", json!({"template": DERIVED}));
        operation.path.put(class, Some(written));
    }
}

/// A template reads it as absent under any release that serves v1beta2. To give it a value again would replace the
/// Machines that were made since.
pub(super) fn reviews(class: &Class) -> Vec<FieldError> {
    let conditions = class.patches.iter().map(|patch| (&patch.enabled_if, patch.path.field("enabledIf")));
    let templates = operations(class).map(|it| (&it.template, it.path.fields("valueFrom.template")));
    let reading =
        conditions.chain(templates).filter(|(text, _)| text.as_ref().is_some_and(|it| it.contains("network.ipFamily")));
    let review = |(_, path)| {
        FieldError::new(
            &MIGRATION_REVIEW,
            path,
            format!("{IP_FAMILY} is gone since v1.11, and this reads it as absent"),
        )
        .help(format!("in a commit of its own, and before an upgrade from v1.10, put this in its place: {DERIVED}"))
    };
    reading.map(review).collect()
}
