//! The Clusters that are chosen by name or by label. Only such a choice narrows a gate.

use std::sync::Arc;

use super::admit::Admitted;
use crate::base::error::Error;
use crate::base::kinds::CLUSTER;
use crate::load::manifest::Object;
use crate::load::model::LabelSelector;
use crate::load::owners::ClusterKey;
use crate::load::request::Options;
use crate::report::Finding;
use crate::report::codes::scope::NOTHING_SELECTED;

pub(super) struct Selection<'a> {
    admitted: &'a Admitted<'a>,
    options: &'a Options,
    selector: Option<LabelSelector>,
}

/// As in kubectl, an empty selector is none.
pub(super) fn selector_of(options: &Options) -> Result<Option<LabelSelector>, Error> {
    options.selector.as_deref().filter(|text| !text.trim().is_empty()).map(LabelSelector::of_option).transpose()
}

impl<'a> Selection<'a> {
    /// The preconditions have refused a selector that cannot be read.
    pub fn new(admitted: &'a Admitted, options: &'a Options) -> Self {
        Self { admitted, options, selector: selector_of(options).ok().flatten() }
    }

    pub fn is_narrowed(&self) -> bool {
        self.selector.is_some() || self.options.cluster.is_some()
    }

    pub fn is_in_namespace(&self, key: &ClusterKey) -> bool {
        self.options.namespace.as_ref().is_none_or(|namespace| *namespace == key.namespace)
    }

    pub fn is_named(&self, key: &ClusterKey) -> bool {
        self.options.cluster.as_ref().is_none_or(|name| *name == key.name && self.is_in_namespace(key))
    }

    /// A Cluster of which the input has only members may have any labels.
    pub fn is_gated(&self, key: &ClusterKey) -> bool {
        self.is_named(key) && self.matches(key).unwrap_or(true)
    }

    /// Warns when the labels match no Cluster, as a misspelt selector does.
    pub fn nothing_selected(&self) -> Option<Finding> {
        let selector = self.selector.as_ref()?;
        let keys = ClusterKey::all(self.admitted.states());
        if keys.iter().any(|key| self.is_named(key) && self.matches(key) == Some(true)) {
            return None;
        }
        let finding = Finding::new(&NOTHING_SELECTED, format!("no Cluster that was read matches {}", selector.text));
        Some(finding.with_help("check the selector, and that the input has those Clusters").into_blind_spot())
    }

    /// Any version of the Cluster will do, so that a change cannot relabel its way past a gate.
    fn matches(&self, key: &ClusterKey) -> Option<bool> {
        let selector = self.selector.as_ref()?;
        let Admitted { management, after, files, .. } = self.admitted;
        let states = [&management.objects, after, *files];
        let versions = states.into_iter().filter_map(|state| state.get(CLUSTER, &key.namespace, &key.name));
        let is_match = |cluster: &Arc<Object>| selector.matches(&cluster.metadata()["labels"]);
        versions.map(is_match).max()
    }
}
