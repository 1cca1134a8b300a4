//! The stored object that a write meets, read once for any number of writes.

use std::sync::Arc;

use serde_json::Value;

use super::mode::Mode;
use super::server_side::Manager;
use crate::load::before_after::ApiObject;
use crate::load::manifest::Object;

pub(crate) struct Current<'a> {
    /// In the API version that the state has it in, without `status` or `managedFields`.
    pub(super) intent: Arc<Value>,
    pub(super) managers: Vec<Manager<'a>>,
}

impl<'a> Current<'a> {
    pub(super) fn new(object: &'a Object, mode: &Mode) -> Self {
        let managed_fields = object.managed_fields_json().filter(|_| matches!(mode, Mode::ServerSide { .. }));
        Self { intent: Arc::new(object.parse_intent()), managers: Manager::read_all(managed_fields) }
    }

    /// For server-side applies. `read` is the object as its controller has read it.
    pub fn already_read(object: &'a Object, read: &ApiObject) -> Self {
        let is_converted = read.api_version() != object.api_version();
        let intent = if is_converted { Arc::new(object.parse_intent()) } else { read.value.clone() };
        Self { intent, managers: Manager::read_all(object.managed_fields_json()) }
    }
}
