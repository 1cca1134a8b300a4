//! What is compiled of an object, kept through a check and, for a stored object, from one check to the next.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::base::release::Release;
use crate::load::manifest::Object;

/// The schemas of CRDs and classes, for a front that runs many checks on the same objects. The default keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    of_stored: Option<Arc<Mutex<Entries>>>,
    /// Of any object, for as long as one check lasts.
    of_check: Option<Arc<Mutex<Entries>>>,
}

/// By the address of the object. An edited object is another one, so no entry is ever out of date.
type Entries = HashMap<(usize, TypeId, Option<Release>), Entry>;

#[derive(Debug)]
struct Entry {
    /// Keeps the address from being used again.
    object: Weak<Object>,
    value: Arc<dyn Any + Send + Sync>,
}

impl Compiled {
    /// Its clones share what they compile, for as long as each object lives.
    pub fn kept() -> Self {
        Self { of_stored: Some(Arc::default()), of_check: None }
    }

    /// A check reads a class for each state, and for each release that may be running.
    pub(crate) fn for_check(&self) -> Self {
        Self { of_stored: self.of_stored.clone(), of_check: Some(Arc::default()) }
    }

    /// `compile` must depend on nothing but the object and the release.
    pub(crate) fn of<T: Any + Send + Sync>(
        &self,
        object: &Arc<Object>,
        release: Option<Release>,
        compile: impl FnOnce() -> T,
    ) -> Arc<T> {
        let key = (Arc::as_ptr(object).addr(), TypeId::of::<T>(), release);
        let of_stored = self.of_stored.as_ref().filter(|_| object.has_no_source());
        let known = |entries: Option<&Arc<Mutex<Entries>>>| entries?.lock().get(&key)?.value.clone().downcast().ok();
        if let Some(value) = known(self.of_check.as_ref()).or_else(|| known(of_stored)) {
            return value;
        }
        let value = Arc::new(compile());
        if let Some(entries) = of_stored {
            // Requests choose the release, so only the last one outlasts its check.
            entries.lock().retain(|old, entry| entry.object.strong_count() > 0 && (old.0, old.1) != (key.0, key.1));
        }
        for entries in self.of_check.iter().chain(of_stored) {
            entries.lock().insert(key, Entry { object: Arc::downgrade(object), value: value.clone() });
        }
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
        assert_eq!(*compiled.of(&second, None, || 5), 5);
    }

    #[test]
    fn a_value_of_a_manifest_goes_with_its_check() {
        let manifests = crate::testing::plain().manifests();
        let (compiled, manifest) = (Compiled::kept(), &manifests.objects()[0]);
        let check = compiled.for_check();
        let kept = check.of(manifest, None, || 1);
        assert_eq!(*check.clone().of(manifest, None, || 2), 1);
        assert_eq!(*compiled.for_check().of(manifest, None, || 3), 3);
        drop(check);
        assert_eq!(Arc::strong_count(&kept), 1);
    }
}
