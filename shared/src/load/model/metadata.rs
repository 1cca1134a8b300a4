//! Labels and annotations.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;

use super::Cursor;
use crate::load::field_error::FieldError;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub path: FieldPath,
}

impl Metadata {
    pub fn read(parent: &Cursor, dotted: &str) -> Result<Self, FieldError> {
        let metadata = parent.object(dotted)?;
        let owned = |field| {
            let map = metadata.text_map(field)?;
            Ok::<_, FieldError>(map.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
        };
        Ok(Self { labels: owned("labels")?, annotations: owned("annotations")?, path: metadata.path })
    }
}
