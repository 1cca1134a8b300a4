//! The gauges of `--live`, which are made anew for each scrape from what its caller may see.

use capi_check::overview::ClusterSummary;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use crate::live::Live;

/// Label values are names that the API server has validated, so they need no escaping.
type Labelled = Family<Vec<(&'static str, String)>, Gauge>;

pub(crate) fn of_cache(registry: &mut Registry, live: &Live, is_stale: bool) {
    let (stale_watches, spared) = (live.stale_watches(), ConstCounter::new(live.spared_clusters()));
    registry.register("clusters_spared", "Clusters that checks of their namespace did not have to read", spared);
    registry.register("cache_stale", "1 while the view of the cluster is stale", ConstGauge::new(i64::from(is_stale)));
    registry.register("watches_stale", "Kinds whose watch is interrupted", ConstGauge::new(stale_watches as i64));
}

pub(crate) fn of_clusters<'a>(registry: &mut Registry, clusters: impl Iterator<Item = &'a ClusterSummary>) {
    let [checked, outdated, machines] = std::array::from_fn(|_| Labelled::default());
    for cluster in clusters {
        let labels = vec![("namespace", cluster.namespace.clone()), ("cluster", cluster.name.clone())];
        checked.get_or_create(&labels).set(cluster.machines.is_some().into());
        let Some(it) = cluster.machines else { continue };
        outdated.get_or_create(&labels).set(it.outdated.into());
        let counts = [
            ("keep", it.keep),
            ("replace", it.replace),
            ("delete", it.delete),
            ("held", it.held),
            ("unknown", it.unknown),
        ];
        for (action, count) in counts {
            machines.get_or_create(&[&labels[..], &[("action", action.into())]].concat()).set(count.into());
        }
    }
    registry.register("cluster_checked", "0 when the Cluster's Machines could not be counted", checked);
    registry.register("outdated_machines", "Machines that are to be replaced, or held", outdated);
    registry.register("machines", "Machines by the action that rollout gives them", machines);
}
