//! What an edit to a provider's kind does, by one table a provider: pools, hosted control planes and webhooks.

mod comparison;
mod conversion;
mod fields;
mod matching;

use std::sync::OnceLock;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

pub(crate) use self::comparison::{Comparison, Side};
pub(crate) use self::matching::Consequence;

use self::fields::{depth_in, each_at, names_exactly};
use crate::base::kinds::Kind;
use crate::load::installation::{Installation, ProviderReleases, v};
use crate::load::manifest::parse_yaml;
use crate::load::request::providers::{
    FieldEffect, FieldRule, FieldTests, Holder, KindRules, ProviderRules, ProviderSeries,
};

const BUILT_IN: [&str; 13] = [
    include_str!("aws.yaml"),
    include_str!("azure.yaml"),
    include_str!("docker.yaml"),
    include_str!("gcp.yaml"),
    include_str!("hetzner.yaml"),
    include_str!("k0smotron.yaml"),
    include_str!("kamaji.yaml"),
    include_str!("kubevirt.yaml"),
    include_str!("openstack.yaml"),
    include_str!("proxmox.yaml"),
    include_str!("rke2.yaml"),
    include_str!("talos.yaml"),
    include_str!("vsphere.yaml"),
];

fn built_in() -> &'static [ProviderRules] {
    static TABLES: OnceLock<Vec<ProviderRules>> = OnceLock::new();
    let read = |text: &&str| {
        let value = parse_yaml(text).unwrap_or_else(|error| panic!("a built-in table is no YAML: {error}"));
        serde_json::from_value(value).expect("a built-in table has the form of ProviderRules")
    };
    TABLES.get_or_init(|| BUILT_IN.iter().map(read).collect())
}

/// The rules of one kind, under the release of its provider that runs.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub provider: &'a ProviderRules,
    pub rules: &'a KindRules,
    installation: &'a Installation,
    is_users: bool,
}

impl<'a> Table<'a> {
    pub fn of(installation: &'a Installation, kind: Kind) -> Option<Self> {
        let in_provider = |provider: &'a ProviderRules, is_users| {
            let rules = provider.kinds.iter().find(|it| it.kind == kind.name && it.group == kind.group)?;
            Some(Self { provider, rules, installation, is_users })
        };
        let built_in = || built_in().iter().find_map(|it| in_provider(it, false));
        installation.users_tables.iter().find_map(|it| in_provider(it, true)).or_else(built_in)
    }

    pub fn holds_for(&self, api_version: &str) -> bool {
        let version = api_version.rsplit('/').next();
        self.rules.versions.is_empty() || self.rules.versions.iter().any(|listed| Some(&**listed) == version)
    }

    /// The releases that may be running, for a kind whose provider's history is known.
    fn releases(&self) -> Option<ProviderReleases> {
        self.installation.releases_for(Kind::new(&self.rules.group, &self.rules.kind), self.rules.versions.last()?)
    }

    /// Whether the provider is at this release or a later one. `None` when the input leaves that open.
    fn has_reached(&self, series: &ProviderSeries) -> Option<bool> {
        let (major, minor) = series.numbers()?;
        let shown = self.installation.shown_release(&self.provider.name);
        shown.map(|release| release >= v(major, minor, 0)).or_else(|| self.releases()?.have(v(major, minor, 0)))
    }

    /// Why the rules may not hold for the release that runs.
    fn doubt_of_release(&self) -> Option<String> {
        let name = &self.provider.name;
        let newest = self.provider.newest.as_ref().and_then(ProviderSeries::numbers);
        match self.installation.shown_release(name).zip(newest) {
            Some((shown, (major, minor))) if shown > v(major, minor, u64::MAX) => {
                Some(format!("there are no rules for {shown} of {name}, which may act on any edit"))
            }
            _ if self.is_users => None,
            _ => Some(self.releases()?.doubt()?.message),
        }
    }

    /// What an edit to this field does, if that is the same for any edit that is admitted.
    pub fn effect_of_any_edit(&self, api_version: &str, path: &FieldPath) -> Option<FieldEffect> {
        let is_unconditional = |rule: &FieldRule| {
            let is_for_any_edit = rule.edits.is_empty() && rule.from.is_empty() && rule.to.is_empty();
            is_for_any_edit && rule.when == FieldTests::default() && rule.since.is_none()
        };
        let mut rules = self.rules.rules.iter().filter(|it| it.effect != FieldEffect::Refused || is_unconditional(it));
        let rule =
            rules.find(|rule| rule.fields.iter().any(|field| depth_in(field, Holder::Itself, path).is_some()))?;
        (is_unconditional(rule) && self.holds_for(api_version) && self.doubt_of_release().is_none())
            .then_some(rule.effect)
    }

    /// Fills in the defaults, parents first, and sorts the lists that are sets.
    fn settle(&self, object: &mut Value) {
        for (field, default) in &self.rules.defaults {
            let steps: Vec<_> = field.split().1.collect();
            let Some((name, parent)) = steps.split_last() else { continue };
            each_at(object, parent, &|parent: &mut Value| {
                if let Some(fields) = parent.as_object_mut() {
                    fields.entry(*name).or_insert_with(|| default.clone());
                }
            });
        }
        for field in &self.rules.unordered {
            each_at(object, &field.split().1.collect::<Vec<_>>(), &|list: &mut Value| {
                list.as_array_mut().into_iter().for_each(|items| items.sort_by_cached_key(Value::to_string));
            });
        }
    }

    /// What the provider gives the field where it is absent.
    pub fn default_at(&self, api_version: &str, path: &FieldPath) -> Option<&'a Value> {
        let mut defaults = self.rules.defaults.iter().filter(|_| self.holds_for(api_version));
        defaults.find(|(field, _)| names_exactly(field, path)).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::installation::KNOWN_PROVIDERS;

    #[test]
    fn a_table_ends_at_the_release_at_which_its_providers_row_does() {
        let mut compared = 0;
        for table in built_in() {
            let row = KNOWN_PROVIDERS.iter().find(|row| row.labels[0] == table.name);
            let Some((row, (major, minor))) = row.zip(table.newest.as_ref().and_then(ProviderSeries::numbers)) else {
                continue;
            };
            let last = row.read.last().unwrap().end();
            assert!((v(major, minor, 0)..=v(major, minor, u64::MAX)).contains(last), "{}", table.name);
            compared += 1;
        }
        assert!(compared >= 5, "{compared}");
    }
}
