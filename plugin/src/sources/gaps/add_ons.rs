//! The charts that Flux installs in a workload cluster, where they make no Clusters.
//!
//! A Cluster's kubeconfig alone does not show that: the Cluster may manage itself, or others.

use std::collections::HashSet;
use std::ptr;

use capi_check::Object;
use capi_check::gitops::ApplierKind;
use regex::regex;

use super::applied::Unseen;
use super::bears_on_clusters;
use crate::sources::appliers::Applier;
use crate::sources::part::{Maker, Part};
use crate::sources::side::Side;

/// Such a control plane runs in the management cluster, so its Cluster is another one.
const IN_PODS: [&str; 2] = ["KamajiControlPlane", "K0smotronControlPlane"];

/// Marks the HelmReleases with a chart from elsewhere that the manifests show to be add-ons.
pub(super) fn settle(all: &mut [Unseen], side: &Side) {
    if all.iter().all(|it| destination(&it.applier).is_none()) {
        return;
    }
    let bringing: Vec<_> = all.iter().filter(|it| may_bring_cluster_api(it)).collect();
    let managers: HashSet<_> = bringing.iter().filter_map(|it| destination(&it.applier)).collect();
    // Manifests that set up the management cluster may well hold its own Cluster.
    let has_providers = side.parts().flat_map(Part::objects).any(|(_, object)| installs_a_provider(object))
        || all.iter().any(|it| destination(&it.applier).is_none() && names_a_provider(&text_of(it)));

    for it in all.iter_mut().filter(|it| it.bears_on_clusters.is_none()) {
        let Some(key) = destination(&it.applier).filter(|key| !managers.contains(key)) else { continue };
        let (namespace, name) = &key;
        let is_it = |(_, cluster): &(&Part, &Object)| {
            cluster.api_version().starts_with("cluster.x-k8s.io/") && cluster.namespace() == namespace
        };
        let Some((part, cluster)) = side.named("Cluster", name).find(is_it) else { continue };
        let runs_in_pods = IN_PODS.iter().any(|kind| cluster.parse()["spec"]["controlPlaneRef"]["kind"] == *kind);
        let comes_with_it = matches!(part.maker, Maker::Helm { .. }) && ptr::eq(part, it.applier.part);
        let is_of_the_system = it.applier.spec["targetNamespace"] == "kube-system";
        if (runs_in_pods || (!has_providers && (comes_with_it || is_of_the_system))) && !bears_on_clusters(&text_of(it))
        {
            it.bears_on_clusters = Some(false);
        }
    }
}

/// The namespace and name of the Cluster whose kubeconfig it applies with.
fn destination(applier: &Applier) -> Option<(String, String)> {
    let cluster = applier.spec["kubeConfig"]["secretRef"]["name"].as_str()?.strip_suffix("-kubeconfig")?;
    Some((applier.object.namespace().into(), cluster.into()))
}

/// Manifests from elsewhere may hold anything, while a chart says what it is.
fn may_bring_cluster_api(it: &Unseen) -> bool {
    let is_unnamed = it.applier.kind != ApplierKind::HelmRelease;
    it.bears_on_clusters.unwrap_or_else(|| is_unnamed || names_a_provider(&text_of(it)))
}

fn installs_a_provider(object: &Object) -> bool {
    match object.api_version().split('/').next() {
        Some("operator.cluster.x-k8s.io" | "clusterctl.cluster.x-k8s.io" | "turtles-capi.cattle.io") => true,
        _ if object.kind() == "HelmChartProxy" => names_a_provider(&object.parse()["spec"].to_string()),
        _ => object.kind() == "CustomResourceDefinition" && object.name() == "clusters.cluster.x-k8s.io",
    }
}

fn names_a_provider(json: &str) -> bool {
    regex!(r#""(chart|chartName|url)":"[^"]*(cluster-api|capi|turtles)"#).is_match(json)
}

/// Its spec and its sources, as JSON.
fn text_of(it: &Unseen) -> String {
    it.named.iter().chain([&it.applier.spec]).map(ToString::to_string).collect()
}
