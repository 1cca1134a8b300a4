//! What is compiled of stored objects, kept from one check to the next.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::base::release::Release;
use crate::load::manifest::Object;

/// The schemas of CRDs and classes, for a front that runs many checks on the same objects. The default keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Compiled(Option<Arc<Mutex<Entries>>>);

/// By the address of the object. An edited object is another one, so no entry is ever out of date.
type Entries = HashMap<(usize, TypeId), Entry>;

#[derive(Debug)]
struct Entry {
    /// Keeps the address from being used again.
    object: Weak<Object>,
    release: Option<Release>,
    value: Arc<dyn Any + Send + Sync>,
}

impl Compiled {
    /// Its clones share what they compile, for as long as each object lives.
    pub fn kept() -> Self {
        Self(Some(Arc::default()))
    }

    /// `compile` must depend on nothing but the object and the release.
    pub(crate) fn of<T: Any + Send + Sync>(
        &self,
        object: &Arc<Object>,
        release: Option<Release>,
        compile: impl FnOnce() -> T,
    ) -> Arc<T> {
        let is_stored = !object.is_derived() && object.file_name().is_empty();
        let Some(entries) = self.0.as_ref().filter(|_| is_stored) else { return Arc::new(compile()) };
        let key = (Arc::as_ptr(object).addr(), TypeId::of::<T>());
        let known = entries.lock().get(&key).filter(|it| it.release == release).map(|it| it.value.clone());
        if let Some(Ok(value)) = known.map(Arc::downcast) {
            return value;
        }
        let value = Arc::new(compile());
        let mut entries = entries.lock();
        entries.retain(|_, entry| entry.object.strong_count() > 0);
        entries.insert(key, Entry { object: Arc::downgrade(object), release, value: value.clone() });
        value
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_kept_for_one_object_and_release_and_goes_with_the_object() {
        let (compiled, object) = (Compiled::kept(), || Object::derive(&json!({"kind": "A"}), None));
        let (first, second) = (object(), object());
        let kept = compiled.of(&first, None, || 1);
        assert_eq!(*compiled.clone().of(&first, None, || 2), 1);
        assert_eq!(*compiled.of(&second, None, || 3), 3);
        drop(first);
        assert_eq!(*compiled.of(&second, Some(Release::NEWEST), || 4), 4);
        assert_eq!(Arc::strong_count(&kept), 1);
    }
}
