//! A parent that a provider's template lacks, and that the provider may give it once it is stored.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::pointer::{self, Applied, Missing};
use crate::load::api::go_types::is_own_kind;
use crate::load::before_after::BeforeAfter;
use crate::load::model::{Op, Operation};
use crate::load::provider_tables::Table;
use crate::topology::blueprint::ClassTemplate;

/// What is known of the defaults of a class's template.
#[derive(Clone, Copy)]
pub(in crate::topology) struct Parents<'a> {
    table: Option<Table<'a>>,
    api_version: &'a str,
    /// Whether the template has all the defaults that we can know of: it is of Cluster API's own, or has its CRD.
    is_defaulted: bool,
}

impl<'a> Parents<'a> {
    pub fn of(states: BeforeAfter<'a>, template: &'a ClassTemplate) -> Self {
        let kind = template.reference.group_kind();
        Self {
            table: Table::of(states.installation, kind),
            api_version: &template.reference.api_version,
            is_defaulted: is_own_kind(&template.value) || states.crds.get(kind).is_some(),
        }
    }

    /// Applies the operation, after giving the document each missing parent that the provider's table has.
    pub(super) fn apply(&self, document: &mut Value, operation: &Operation, value: &Value) -> Result<Applied, Missing> {
        loop {
            let missing = match pointer::apply(document, operation.op, &operation.pointer, value.clone()) {
                Err(missing) if missing.is_parent => missing,
                done => return done,
            };
            let path = pointer::path_of(&missing.pointer);
            let default = self.table.and_then(|table| table.default_at(self.api_version, &path));
            match default.filter(|_| path.get(document).is_none()) {
                Some(default) => {
                    pointer::apply(document, Op::Add, &missing.pointer, default.clone()).map_err(|_| missing)?
                }
                None => return Err(missing),
            };
        }
    }

    /// Whether the stored template may have what ours lacks.
    pub(super) fn may_have(&self, missing: &Missing) -> bool {
        let (path, content) = (pointer::path_of(&missing.pointer), FieldPath::of("spec.template.spec"));
        missing.is_parent && !self.is_defaulted && path.starts_with(&content) && path != content
    }
}
