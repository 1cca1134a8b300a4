//! Things by name and namespace, where a manifest may leave its namespace to the check.

use std::collections::{BTreeMap, HashMap};

pub(super) struct Namesakes<T>(HashMap<String, BTreeMap<String, T>>);

impl<T> Default for Namesakes<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Default> Namesakes<T> {
    pub fn slot(&mut self, namespace: &str, name: &str) -> &mut T {
        self.0.entry(name.into()).or_default().entry(namespace.into()).or_default()
    }

    /// The one in this namespace, or else the one that names none.
    pub fn nearest(&self, namespace: &str, name: &str) -> Option<&T> {
        let by_namespace = self.0.get(name)?;
        by_namespace.get(namespace).or(by_namespace.get(""))
    }

    /// As [`Self::nearest`], or else a new one.
    pub fn nearest_slot(&mut self, namespace: &str, name: &str) -> &mut T {
        let is_unplaced = self.0.get(name).is_some_and(|all| !all.contains_key(namespace) && all.contains_key(""));
        self.slot(if is_unplaced { "" } else { namespace }, name)
    }

    /// All that may be meant. An empty namespace, given or kept, may turn out to be any.
    pub fn possible(&self, namespace: &str, name: &str) -> Vec<&T> {
        match self.0.get(name) {
            None => Vec::new(),
            Some(all) if namespace.is_empty() => all.values().collect(),
            Some(all) => ["", namespace].into_iter().filter_map(|it| all.get(it)).collect(),
        }
    }

    /// Each with its namespace and name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &T)> {
        self.0.iter().flat_map(|(name, all)| all.iter().map(move |(namespace, it)| (&**namespace, &**name, it)))
    }
}
