//! Which values server-side apply merges part by part, and which it replaces whole.

use std::sync::LazyLock;

use capi_check_schema::{ListType, MapType, Node};
use serde_json::{Value, json};

use super::field_set::FieldSet;

static METADATA: LazyLock<Node> = LazyLock::new(|| {
    let owner = json!({ "x-kubernetes-map-type": "atomic" });
    let schema = json!({ "properties": {
        "finalizers": { "x-kubernetes-list-type": "set" },
        "ownerReferences": { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["uid"], "items": owner },
    }});
    Node::read(&schema).expect("the schema is well formed")
});

#[derive(Clone, Copy)]
pub(super) enum Layout<'a> {
    /// A whole object, whose `metadata` is the same for every kind.
    Resource(&'a Layout<'a>),
    Schema(&'a Node),
    /// Without a schema, the managers' field sets show how the server has split the value so far.
    Seen(&'a FieldSet),
    /// Maps merge and lists do not, as under `x-kubernetes-preserve-unknown-fields`.
    Unknown,
}

impl<'a> Layout<'a> {
    pub fn field(self, name: &str) -> Self {
        match self {
            Self::Resource(_) if name == "metadata" => Self::Schema(&METADATA),
            Self::Resource(rest) => rest.field(name),
            Self::Schema(node) => node.child(name).map_or(Self::Unknown, Self::Schema),
            Self::Seen(set) => set.fields.get(name).map_or(Self::Unknown, Self::Seen),
            Self::Unknown => self,
        }
    }

    pub fn item(self, key: &Value) -> Self {
        match self {
            Self::Schema(node) if node.list_type == ListType::Map => {
                node.items.as_deref().map_or(Self::Unknown, Self::Schema)
            }
            Self::Seen(set) => set.items.get(key).map_or(Self::Unknown, Self::Seen),
            _ => Self::Unknown,
        }
    }

    /// Whether the fields of this object each have an owner of their own.
    pub fn splits(self, object: &Value) -> bool {
        let Value::Object(fields) = object else { return false };
        match self {
            Self::Schema(node) => node.map_type == MapType::Granular,
            Self::Seen(set) => !set.fields.is_empty() || fields.is_empty(),
            Self::Resource(_) | Self::Unknown => true,
        }
    }

    /// The items of a list that is merged, each with what tells it from the others.
    pub fn keyed(self, list: &Value) -> Option<Vec<(Value, &Value)>> {
        let items = list.as_array()?.iter();
        let key = |item: &Value| match self {
            Self::Schema(node) if node.list_type == ListType::Map => {
                let default = |name: &str| node.items.as_ref()?.properties.get(name)?.default.as_ref();
                let part = |name: &String| Some((name.clone(), item.get(name).or_else(|| default(name))?.clone()));
                node.list_map_keys.iter().filter_map(part).collect()
            }
            Self::Seen(set) => set.key_of(item),
            _ => item.clone(),
        };
        self.merges_lists().then(|| items.map(|item| (key(item), item)).collect())
    }

    pub fn merges_lists(self) -> bool {
        match self {
            Self::Schema(node) => node.list_type != ListType::Atomic,
            Self::Seen(set) => !set.items.is_empty(),
            Self::Resource(_) | Self::Unknown => false,
        }
    }

    /// Whether applying this value sets it as one piece.
    pub fn is_whole(self, value: &Value) -> bool {
        !(value.is_null() || self.splits(value) || (value.is_array() && self.merges_lists()))
    }
}

impl FieldSet {
    /// What a manager comes to own by applying `value`.
    pub fn of(value: &Value, layout: Layout) -> Self {
        let mut set = Self::default();
        if let Some(items) = layout.keyed(value) {
            for (key, item) in items {
                let is_map_item = item.is_object();
                let owned = Self { is_member: true, ..Self::of(item, layout.item(&key)) };
                set.insert_item(key, owned, is_map_item);
            }
        } else if layout.splits(value) {
            let fields = value.as_object().into_iter().flatten();
            set.fields = fields.map(|(name, field)| (name.clone(), Self::of(field, layout.field(name)))).collect();
        } else {
            set.is_whole = layout.is_whole(value);
        }
        set
    }
}
