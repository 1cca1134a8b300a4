//! References from one object to another.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::Cursor;
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::field_error::FieldError;

/// A reference with an `apiVersion` (v1beta1) or an `apiGroup` (v1beta2).
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    group: String,
    kind: String,
    pub name: String,
    /// Empty when the reference has none, and so means the namespace of its holder.
    pub namespace: String,
    /// The `uid`, `resourceVersion` and `fieldPath` of a v1beta1 reference, which are rarely set.
    pub pins: [String; 3],
}

impl Reference {
    /// `None` when the value names no object.
    pub fn read(value: &Value) -> Option<Self> {
        let kind = Kind::of_object(value);
        let name = value.str_at("name");
        (!name.is_empty()).then(|| Self {
            group: value["apiGroup"].as_str().unwrap_or(kind.group).into(),
            kind: kind.name.into(),
            name: name.into(),
            namespace: value.str_at("namespace").into(),
            pins: ["uid", "resourceVersion", "fieldPath"].map(|pin| value.str_at(pin).into()),
        })
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::new(&self.group, &self.kind)
    }

    pub fn identity(&self) -> (Kind<'_>, &str) {
        (self.kind(), &self.name)
    }
}

/// A class's reference to a template. All but `namespace` are empty when the class leaves it out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TemplateRef {
    pub api_version: String,
    pub kind: String,
    /// The class's, unless the reference names another.
    pub namespace: String,
    pub name: String,
    pub path: FieldPath,
}

impl TemplateRef {
    /// Reads the `templateRef` or `ref` of `holder`.
    pub(super) fn read(holder: &Cursor, class_namespace: &str) -> Result<Self, FieldError> {
        let reference = holder.object(holder.either("templateRef", "ref"))?;
        Ok(Self {
            api_version: reference.text("apiVersion")?.into(),
            kind: reference.text("kind")?.into(),
            namespace: reference.filled_text("namespace")?.unwrap_or(class_namespace).into(),
            name: reference.text("name")?.into(),
            path: reference.path,
        })
    }

    pub fn group_kind(&self) -> Kind<'_> {
        Kind::of(&self.api_version, &self.kind)
    }
}
