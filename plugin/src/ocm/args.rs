//! The command line of `ocm`. Doc comments here are the help text.

use std::path::PathBuf;

use capi_check::ocm::SecretName;
use clap::builder::Resettable;
use clap::{Args, Subcommand};
use jiff::Timestamp;

use super::InventoryFile;
use crate::connection::ConnectionArgs;
use crate::output::OutputArgs;
use crate::remote::{CONNECTION_FLAGS, RemoteArgs};

const REMOTE_HELP: &str = "Have this capi-check-server evaluate check, or the preview of apply or cleanup. \
                           The plugin still reads the cluster unless check has --live, and all else runs locally";

const CHECK_EXAMPLES: &str = "\
Examples:
  kubectl capi-check ocm check -f klusterlet.yaml
  kubectl capi-check ocm check -f klusterlet.yaml --base old/klusterlet.yaml --kube-version v1.34
  kubectl capi-check ocm check -f hub.yaml --state hub-state.json";

const KUBECONFIG_EXAMPLES: &str = "\
Examples:
  kubectl capi-check ocm kubeconfig --secret open-cluster-management-agent/bootstrap-hub-kubeconfig
  kubectl capi-check ocm kubeconfig --hub-of hub.yaml";

const APPLY_EXAMPLES: &str = "\
Examples:
  kubectl capi-check ocm apply -f agent/ --owner klusterlet.yaml
  kubectl capi-check ocm apply -f agent/ --label team=edge --inventory agent.inventory --write";

const CLEANUP_EXAMPLES: &str = "\
Examples:
  kubectl capi-check ocm cleanup -f agent/ --inventory agent.inventory --write";

const SYNC_EXAMPLES: &str = "\
Examples:
  kubectl capi-check ocm sync-secret registry/pull agents/pull --to-context shop --write";

#[derive(Debug, Subcommand)]
pub(crate) enum OcmCommand {
    /// Show what a Klusterlet or ClusterManager deploys and restarts, and what is misconfigured
    #[command(after_help = CHECK_EXAMPLES)]
    Check(CheckArgs),
    /// Show the server and the identity that a Secret's kubeconfig gives
    #[command(after_help = KUBECONFIG_EXAMPLES)]
    Kubeconfig(KubeconfigArgs),
    /// Apply manifests under the operator's rules. Only a preview without --write
    #[command(after_help = APPLY_EXAMPLES)]
    Apply(ApplyArgs),
    /// Delete the objects that manifests name. Only a preview without --write
    #[command(after_help = CLEANUP_EXAMPLES)]
    Cleanup(BatchArgs),
    /// Copy a Secret, or delete its marked copy if the source is gone. Only a preview without --write
    #[command(after_help = SYNC_EXAMPLES)]
    SyncSecret(SyncArgs),
}

#[derive(Debug, Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub manifests: ManifestArgs,
    /// The manifests applied last, taken as fully rolled out. No cluster is read
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    pub base: Vec<PathBuf>,
    /// Have the server of --remote read its own cluster, in which it sees no Secret
    #[arg(long, requires = "remote", conflicts_with_all = ["base", "state"], help_heading = "Input")]
    #[arg(conflicts_with_all = CONNECTION_FLAGS)]
    pub live: bool,
    /// The Kubernetes version of the operator's cluster [default: the cluster's, or a current one]
    #[arg(long, value_name = "VERSION", help_heading = "Input")]
    pub kube_version: Option<String>,
    #[command(flatten)]
    pub operator: OperatorArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The operator's flags, otherwise read from its Deployment")]
pub(crate) struct OperatorArgs {
    /// Where the operator runs [default: open-cluster-management]
    #[arg(long, value_name = "NAME")]
    pub operator_namespace: Option<String>,
    /// The nodes that it counts [default: node-role.kubernetes.io/master=]
    #[arg(long, value_name = "SELECTOR")]
    pub control_plane_node_label_selector: Option<String>,
    /// Replicas, whatever the nodes. 0 counts the nodes
    #[arg(long, value_name = "N")]
    pub deployment_replicas: Option<u32>,
    /// Copy the resource's labels to what is made of it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub enable_sync_labels: Option<bool>,
    /// Make no namespace for add-ons
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub disable_default_addon_namespace: Option<bool>,
}

#[derive(Debug, Args)]
pub(crate) struct KubeconfigArgs {
    /// The Secret
    #[arg(long, value_name = "NAMESPACE/NAME", required_unless_present = "hub_of", help_heading = "Input")]
    pub secret: Option<SecretName>,
    /// A ClusterManager: show the connection that the operator uses for its hub
    #[arg(long, value_name = "PATH", conflicts_with = "secret", help_heading = "Input")]
    pub hub_of: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Debug, Args)]
pub(crate) struct ApplyArgs {
    /// The Klusterlet or ClusterManager that gives node placement, generations and the labels of CRDs
    #[arg(long, value_name = "PATH", help_heading = "Apply")]
    pub owner: Option<PathBuf>,
    /// A label to add to every object. Repeats
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label, help_heading = "Apply")]
    pub labels: Vec<(String, String)>,
    #[command(flatten)]
    pub batch: BatchArgs,
}

/// The arguments of `cleanup`, which `apply` has too.
#[derive(Debug, Args)]
pub(crate) struct BatchArgs {
    #[command(flatten)]
    pub manifests: ManifestArgs,
    /// The file that records what has been applied. It changes only with --write
    #[arg(long, value_name = "FILE", help_heading = "Apply")]
    pub inventory: Option<InventoryFile>,
    /// Refuse CRDs and APIServices, for a user with no rights to them
    #[arg(long, help_heading = "Apply")]
    pub no_crds: bool,
    /// Change the cluster, if a dry run of every call passes the checks and the gates
    #[arg(long, conflicts_with = "state", help_heading = "Apply")]
    pub write: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Debug, Args)]
pub(crate) struct SyncArgs {
    /// The Secret to copy, as NAMESPACE/NAME
    pub source: SecretName,
    /// The copy, as NAMESPACE/NAME
    pub target: SecretName,
    /// The context of the copy's cluster [default: the source's]
    #[arg(long, value_name = "NAME", conflicts_with = "state", help_heading = "Copy")]
    pub to_context: Option<String>,
    /// The objects of the copy's cluster [default: those of --state]. Repeats
    #[arg(long, value_name = "PATH", requires = "state", help_heading = "Copy")]
    pub to_state: Vec<PathBuf>,
    /// A label of the copy. The source's own are not copied. Repeats
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label, help_heading = "Copy")]
    pub labels: Vec<(String, String)>,
    /// Change the cluster, if a dry run passes the checks and the gates
    #[arg(long, conflicts_with = "state", help_heading = "Copy")]
    pub write: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Debug, Args)]
pub(crate) struct ManifestArgs {
    /// The manifests: a YAML or JSON file, a folder, or - for stdin. Repeats
    #[arg(short, long = "filename", value_name = "PATH", required = true, help_heading = "Input")]
    pub files: Vec<PathBuf>,
    /// The namespace of manifests that name none. cleanup refuses those of another [default: the context's, or default]
    #[arg(short, long, value_name = "NAME", help_heading = "Input")]
    namespace: Option<String>,
}

impl ManifestArgs {
    /// As in kubectl, an empty -n is none.
    pub fn namespace(&self) -> Option<String> {
        self.namespace.clone().filter(|namespace| !namespace.is_empty())
    }
}

/// What every `ocm` command takes.
#[derive(Debug, Args)]
// The plugin reads the cluster even for a remote run, so the connection flags still count.
#[command(mut_arg("remote", |flag| flag.conflicts_with(Resettable::Reset).help(REMOTE_HELP)))]
pub(crate) struct CommonArgs {
    /// Read current objects from a snapshot or `kubectl get` output, not from the cluster. Repeats
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    pub state: Vec<PathBuf>,
    /// Use the rules of this OCM release, such as v1.2 [default: the operator's in check, or the newest]
    #[arg(long, value_name = "VERSION", help_heading = "Input")]
    pub ocm_version: Option<String>,
    /// The time against which credentials expire, such as 2031-01-01T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", help_heading = "Input")]
    pub at: Option<Timestamp>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub connection: ConnectionArgs,
    #[command(flatten)]
    pub remote: RemoteArgs,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
