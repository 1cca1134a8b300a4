//! Variables that are secret only by what other variables put around them, as in `{{ .tool }} -p{{ .login }}`.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use capi_check_schema::withheld::is_withheld;
use serde_json::Value;

use super::groups::{Group, as_patches_see, groups};
use super::script::Operation;
use crate::admit::variables::Definitions;
use crate::base::needles::Needles;
use crate::base::release::Release;
use crate::sensitive::{Holds, MIN_WORD_BYTES, findable, shaped_in, visit_all};

/// The operations of a class that print several values together.
pub(super) struct Mixtures {
    /// Each with the variables that it may print.
    operations: Vec<(Operation, BTreeSet<String>)>,
    definitions: Definitions,
}

impl Mixtures {
    pub fn of(class: &Value) -> Option<Self> {
        let mixing = |operation: Operation| operation.mixed_variables().map(|variables| (operation, variables));
        let operations: Vec<_> = Operation::all_in(class).filter_map(mixing).collect();
        (!operations.is_empty())
            .then(|| Self { operations, definitions: Definitions::of_class(class, Release::NEWEST) })
    }

    /// The parts of a Cluster's variables, and of the defaults that it takes, that are secrets in what these print.
    pub fn secrets_of(&self, cluster: &Value) -> Vec<String> {
        let cluster = as_patches_see(cluster, &self.definitions);
        groups(&cluster).iter().flat_map(|group| self.secrets_in(group)).collect()
    }

    fn secrets_in(&self, group: &Group) -> Vec<String> {
        let given: HashSet<_> = group.variables().map(|(name, _)| name).chain([""]).collect();
        let prints_any = |variables: &BTreeSet<String>| variables.iter().any(|name| given.contains(name.as_str()));
        let data = LazyCell::new(|| group.data());
        let mut printed = BTreeSet::new();
        for (operation, _) in
            self.operations.iter().filter(|(it, variables)| it.is_for(group.target) && prints_any(variables))
        {
            let secrets = shaped_in(&mut operation.output(&data).unwrap_or_default()).into_iter();
            printed.extend(secrets.filter(|secret| !is_withheld(secret) && !operation.text.contains(secret)));
        }
        if printed.is_empty() { Vec::new() } else { from_variables(printed, group) }
    }
}

/// The secrets that are part of a variable's text, and the texts that the others are put together from.
fn from_variables(secrets: BTreeSet<String>, group: &Group) -> Vec<String> {
    let mut values: Value = group.variables().map(|(_, value)| value.clone()).collect();
    let mut texts = BTreeSet::new();
    visit_all(&mut values, Holds::Unsure, &mut |value, _| texts.extend(value.as_str().map(String::from)));
    let (mut found, mut composed) = (Vec::new(), secrets.clone());
    let needles = needles_of(&secrets);
    for text in &texts {
        for secret in needles.found_in(text).into_iter().chain(secrets.get(text).map(String::as_str)) {
            found.extend(text.find(secret).map(|at| findable(text, at..at + secret.len()).to_owned()));
            composed.remove(secret);
        }
    }
    let needles = needles_of(&texts);
    found.extend(composed.iter().flat_map(|secret| needles.found_in(secret)).map(String::from));
    found
}

/// A shorter text may be inside another by chance.
fn needles_of(texts: &BTreeSet<String>) -> Needles<'_> {
    Needles::new(texts.iter().map(String::as_str).filter(|text| text.len() >= MIN_WORD_BYTES).collect())
}
