//! A state that has only some of a namespace's Clusters, and what makes its report that of the whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Part;
use crate::load::live::{Answer, Error, Lookup, Resource, Scope, Source, read_state};
use crate::load::manifest::{Manifests, Object};
use crate::load::request::Inputs;
use crate::report::{Command, Excluded, Report};

/// What a check needs of a namespace.
pub struct Excerpt {
    pub(super) state: Manifests,
    pub(super) left_out: Vec<Arc<Part>>,
}

/// The Clusters that an [`Excerpt`] lacks, counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeftOut {
    clusters: usize,
    stored_machines: usize,
    planned_machines: usize,
    lost: usize,
}

impl Excerpt {
    /// Makes it the state of `inputs`. The report of their check is whole after [`LeftOut::counted_in`].
    pub fn put_in(self, inputs: &mut Inputs) -> LeftOut {
        inputs.state = self.state;
        let mut sum = LeftOut::default();
        for standing in self.left_out.iter().filter_map(|part| part.standing.as_ref()) {
            sum.clusters += 1;
            sum.stored_machines += standing.stored_machines;
            sum.planned_machines += standing.planned.machines;
            sum.lost += standing.planned.lost;
            inputs.secrets.extend_from_slice(&standing.credentials);
        }
        sum
    }
}

impl LeftOut {
    /// How many they are.
    pub fn clusters(self) -> usize {
        self.clusters
    }

    /// Adds them to what the report's choice of Clusters excludes.
    pub fn counted_in(self, mut report: Report) -> Report {
        if self.clusters == 0 || !report.command.judges_machines() {
            return report;
        }
        let lost = (report.command == Command::Plan).then_some(0);
        let excluded = report.excluded.get_or_insert(Excluded { clusters: 0, machines: 0, lost });
        excluded.clusters += self.clusters;
        excluded.machines += if lost.is_some() { self.planned_machines } else { self.stored_machines };
        excluded.lost = excluded.lost.map(|lost| lost + self.lost);
        report
    }
}

/// A source in one of whose namespaces only some Clusters are looked for.
struct Narrowed<'a> {
    source: &'a dyn Source,
    namespace: &'a str,
    clusters: &'a BTreeSet<String>,
}

pub(super) async fn read(
    source: &dyn Source,
    scope: Scope<'_>,
    namespace: &str,
    clusters: &BTreeSet<String>,
) -> Result<Manifests, Error> {
    let state = read_state(&Narrowed { source, namespace, clusters }, scope).await?;
    // A list of all namespaces brings the others too.
    let is_wanted =
        |it: &&Arc<Object>| it.namespace() != namespace || it.part_of().is_none_or(|it| clusters.contains(it));
    Ok(state.objects().iter().filter(is_wanted).cloned().collect())
}

impl Source for Narrowed<'_> {
    fn server(&self) -> &str {
        self.source.server()
    }

    fn version(&self) -> Answer<'_, Option<String>> {
        self.source.version()
    }

    fn resources<'a>(&'a self, is_wanted: &'a dyn Fn(&str) -> bool) -> Answer<'a, Vec<Resource>> {
        self.source.resources(is_wanted)
    }

    fn find<'a>(&'a self, lookup: Lookup<'a>) -> Answer<'a, Vec<Arc<Object>>> {
        if lookup.namespace == Some(self.namespace) && lookup.name.is_none() {
            self.source.find_for(lookup, self.clusters)
        } else {
            self.source.find(lookup)
        }
    }
}
