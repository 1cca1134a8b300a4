//! Options in the URL, which is the only place for them when the body is plain manifests.

use capi_check::Applier;
use capi_check::rest::CheckRequest;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

#[derive(Debug, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct CheckQuery {
    /// What findings call a body of plain manifests. Only a label: nothing is read from it.
    pub filename: Option<String>,
    /// Take the current objects from the server's cluster.
    live: Option<bool>,
    /// The time of the check.
    #[param(value_type = Option<String>, format = DateTime)]
    at: Option<Timestamp>,
    /// Use the rules of this Cluster API release, such as `v1.12`.
    capi_version: Option<String>,
    /// Report on this namespace only, and put manifests that name none in it.
    namespace: Option<String>,
    /// Read every namespace of the server's cluster, not just those that the manifests affect.
    all_namespaces: Option<bool>,
    /// Report on the Cluster of this name only.
    cluster: Option<String>,
    /// Report on the Clusters whose labels match this selector, such as `env=prod`.
    selector: Option<String>,
    /// Whose rules of merging, ordering and pruning apply.
    #[param(inline)]
    applier: Option<Applier>,
    /// Predict a server-side apply.
    server_side: Option<bool>,
    /// Say in `gates` whether the rollout may need more hosts than this beyond today's.
    pub max_spare_hosts: Option<usize>,
}

impl CheckQuery {
    /// The URL wins over the body.
    pub fn override_in(self, request: &mut CheckRequest) {
        request.live = self.live.unwrap_or(request.live);
        request.all_namespaces = self.all_namespaces.unwrap_or(request.all_namespaces);
        request.at = self.at.or(request.at);
        let options = &mut request.options;
        options.capi_version = self.capi_version.or(options.capi_version.take());
        options.namespace = self.namespace.or(options.namespace.take());
        options.cluster = self.cluster.or(options.cluster.take());
        options.selector = self.selector.or(options.selector.take());
        options.applier = self.applier.or(options.applier);
        options.server_side = self.server_side.unwrap_or(options.server_side);
    }
}
