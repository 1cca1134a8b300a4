//! The command line. Doc comments here are the help text.

use std::path::PathBuf;

use capi_check::Applier;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use jiff::Timestamp;

use crate::ask::ExtensionArgs;
use crate::config::ConfigArgs;
use crate::connection::ConnectionArgs;
use crate::explain::ExplainArgs;
use crate::init::InitArgs;
use crate::migrate::{self, MigrateArgs};
use crate::ocm::OcmCommand;
use crate::output::OutputArgs;
use crate::remote::RemoteArgs;
use crate::snapshot::SnapshotArgs;
use crate::sources::args::{MANIFESTS, SourceArgs};

const EXAMPLES: &str = "\
Examples:
  kubectl capi-check init && kubectl capi-check plan    Plan all management clusters of a repository
  kubectl capi-check plan -f clusters/                  Plan against the current cluster
  kubectl capi-check plan --base old/ -f new/           Plan between two sets of manifests
  kubectl capi-check rollout -A --capi-version v1.13    What would upgrading Cluster API replace?

Exit status: 0 passed, 1 an error finding or a crossed gate, 2 could not run.";

const PLAN_EXAMPLES: &str = "\
Examples:
  kubectl capi-check plan
  kubectl capi-check plan --target prod
  kubectl capi-check plan -f clusters/
  kubectl capi-check plan -f clusters/ --state snapshot.json --cluster shop
  kubectl capi-check plan -f clusters/ --base-ref origin/main --max-replace 10% -o markdown
  kubectl capi-check plan --delete clusters/shop.yaml
  kubectl capi-check plan -k overlays/prod --base-ref origin/main... --prune
  kubectl capi-check plan --chart charts/fleet --release-name fleet --values prod.yaml --base-ref HEAD";

const ROLLOUT_EXAMPLES: &str = "\
Examples:
  kubectl capi-check rollout shop -n retail
  kubectl capi-check rollout -A --capi-version v1.13
  kubectl capi-check rollout --state snapshot.json --at 2031-01-01T00:00:00Z";

const VALIDATE_EXAMPLES: &str = "\
Examples:
  kubectl capi-check validate -f clusters/
  kubectl capi-check validate -f clusters/shop.yaml --live";

const RENDER_EXAMPLES: &str = "\
Examples:
  kubectl capi-check render -f classes/ -f clusters/shop.yaml
  kubectl capi-check render -f clusters/ --live --cluster shop";

const SNAPSHOT_EXAMPLES: &str = "\
Examples:
  kubectl capi-check snapshot -A state.json
  kubectl capi-check snapshot -n retail --context prod | gzip > retail.json.gz";

/// Says whether a Cluster API change will be admitted, which Machines it replaces, and why
#[derive(Debug, Parser)]
#[command(name = "capi-check", bin_name = "kubectl capi-check", version, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show what happens to every Machine if the manifests are applied
    #[command(after_help = PLAN_EXAMPLES)]
    Plan(PlanArgs),
    /// Show which Machines are outdated now, and why
    #[command(after_help = ROLLOUT_EXAMPLES)]
    Rollout(RolloutArgs),
    /// Check whether the manifests will be admitted
    #[command(after_help = VALIDATE_EXAMPLES)]
    Validate(ManifestArgs),
    /// Print the objects that each Cluster's class generates
    #[command(after_help = RENDER_EXAMPLES)]
    Render(ManifestArgs),
    /// Rewrite v1beta1 manifests as v1beta2, and prove that no Machine is replaced
    #[command(after_help = migrate::EXAMPLES)]
    Migrate(MigrateArgs),
    /// Look at the repository and write its capi-check.yaml, so that plan needs no flags
    Init(InitArgs),
    /// Save what the other commands read from the cluster, without its secrets, for --state
    #[command(after_help = SNAPSHOT_EXAMPLES)]
    Snapshot(SnapshotArgs),
    /// Check and preview the resources of Open Cluster Management's operator
    #[command(subcommand)]
    Ocm(OcmCommand),
    /// Say what a code means and how to fix it, or list all codes
    Explain(ExplainArgs),
    /// Print a shell's completion script for running kubectl-capi-check without kubectl
    Completion {
        /// The shell
        shell: Shell,
    },
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("change").args(["files", "kustomize", "chart", "flux", "argocd", "render", "delete", "config", "target"]).multiple(true).required(true))]
pub(crate) struct PlanArgs {
    #[command(flatten)]
    pub change: ChangeArgs,
    /// The objects that the change deletes, as for `kubectl delete -f`. With it, -f is optional. Repeats
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    pub delete: Vec<PathBuf>,
    /// The manifests applied last, taken as fully rolled out. No cluster is read
    #[arg(long, value_name = "PATH", group = "past", conflicts_with = "dry_run", help_heading = "Input")]
    pub base: Vec<PathBuf>,
    /// Take the base from the same sources at this git commit. REF... is where the branch left REF
    #[arg(long, value_name = "GIT_REF", group = "past", requires = MANIFESTS, help_heading = "Input")]
    #[arg(conflicts_with = "dry_run")]
    pub base_ref: Option<String>,
    /// The manifests applied last, while the cluster or --state says what runs: for pruning, and for what Helm removes
    #[arg(long, value_name = "PATH", group = "past", requires = MANIFESTS, help_heading = "Input")]
    pub previous: Vec<PathBuf>,
    /// Take those manifests from the same sources at this git commit
    #[arg(long, value_name = "GIT_REF", group = "past", requires = MANIFESTS, help_heading = "Input")]
    pub previous_ref: Option<String>,
    /// Whether objects that have left the manifests are deleted [default: as their applier does, or else unknown]
    #[arg(long, value_name = "BOOL", requires_all = ["past", MANIFESTS], help_heading = "Apply")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub prune: Option<bool>,
    /// Plan targets against the cluster, as other manifests are when there is no base or state
    #[arg(long = "live", conflicts_with_all = ["base", "base_ref", "state"], help_heading = "Targets")]
    _live: bool,
    /// Vouch that no namespace which you cannot list uses an edited class
    #[arg(long, conflicts_with_all = ["base", "base_ref"], help_heading = "Scope")]
    pub local_classes: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Debug, Args)]
pub(crate) struct RolloutArgs {
    /// Report on this Cluster only
    #[arg(value_name = "CLUSTER", conflicts_with = "cluster")]
    pub name: Option<String>,
    #[command(flatten)]
    pub common: CommonArgs,
}

/// The arguments of `validate` and `render`, which need no current objects.
#[derive(Debug, Args)]
#[command(mut_group(MANIFESTS, |group| group.required(true)))]
pub(crate) struct ManifestArgs {
    #[command(flatten)]
    pub change: ChangeArgs,
    /// Read classes, CRDs and current objects from the cluster
    #[arg(long, conflicts_with = "state", help_heading = "Input")]
    pub live: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

/// What is applied, and how.
#[derive(Debug, Args)]
pub(crate) struct ChangeArgs {
    #[command(flatten)]
    pub sources: SourceArgs,
    /// Read before these are, since a target fills them in.
    #[command(flatten)]
    _targets: ConfigArgs,
    /// Accepted as in kubectl: folders are always searched recursively
    #[arg(short = 'R', long = "recursive", hide = true)]
    _recursive: bool,
    /// Whose rules of merging, ordering and pruning apply [default: as the repository or each object shows, or else kubectl]
    #[arg(long, value_name = "TOOL", help_heading = "Apply")]
    #[arg(value_parser = PossibleValuesParser::new(["kubectl", "flux", "argocd", "helm"]).try_map(|it| it.parse::<Applier>()))]
    pub applier: Option<Applier>,
    /// Predict a server-side apply, by default that of kubectl
    #[arg(long, help_heading = "Apply")]
    pub server_side: bool,
    /// The field manager of the server-side apply [default: the applier's]
    #[arg(long, value_name = "NAME", requires = "server_side", help_heading = "Apply")]
    pub field_manager: Option<String>,
    /// Take over fields that other managers own
    #[arg(long, requires = "server_side", help_heading = "Apply")]
    pub force_conflicts: bool,
    /// Have the cluster's webhooks and policies judge the manifests and what their classes generate. Stores nothing,
    /// but takes the right to write them
    #[arg(long, value_name = "MODE", conflicts_with_all = ["state", "remote"], help_heading = "Apply")]
    pub dry_run: Option<DryRunMode>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum DryRunMode {
    Server,
}

/// What every check takes.
#[derive(Debug, Args)]
pub(crate) struct CommonArgs {
    /// The tables of capi-check.yaml.
    #[arg(skip)]
    pub providers: Vec<capi_check::providers::ProviderRules>,
    /// Read current objects from a snapshot or `kubectl get` output, not from the cluster. Repeats
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    pub state: Vec<PathBuf>,
    /// Use the rules of this Cluster API release, such as v1.12 [default: detected]
    #[arg(long, value_name = "VERSION", help_heading = "Input")]
    pub capi_version: Option<String>,
    /// The time of the check, such as 2031-01-01T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", help_heading = "Input")]
    pub at: Option<Timestamp>,
    /// Report on this namespace only; gates count all that the change reaches [default: all in files, the context's in a cluster]
    #[arg(short, long, value_name = "NAME", help_heading = "Scope")]
    pub namespace: Option<String>,
    /// Check every namespace
    #[arg(short = 'A', long, help_heading = "Scope")]
    pub all_namespaces: bool,
    /// Report on, and gate, this Cluster only, in full detail
    #[arg(long, value_name = "NAME", help_heading = "Scope")]
    pub cluster: Option<String>,
    /// Report on, and gate, the Clusters with these labels before or after the change, such as env=prod
    #[arg(short = 'l', long, value_name = "SELECTOR", help_heading = "Scope")]
    pub selector: Option<String>,
    #[command(flatten)]
    pub extensions: ExtensionArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub connection: ConnectionArgs,
    #[command(flatten)]
    pub remote: RemoteArgs,
}
