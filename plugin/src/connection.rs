//! kubectl's connection flags, and waiting for an API server. Nothing else reads a kubeconfig.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use capi_check::live::Source;
use capi_check_client::{Access, Connection, Progress, Timeout};
use clap::{ArgAction, Args};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::runtime::Runtime;

use crate::files::outputs;

/// A read that is over sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);
const BAR_INTERVAL: Duration = Duration::from_millis(100);

/// Which cluster to talk to, and as whom.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Connection")]
pub(crate) struct ConnectionArgs {
    /// The kubeconfig to use [default: those in KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig's user to use [default: the context's]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// A bearer token for the API server, in place of the kubeconfig's
    #[arg(long, value_name = "TOKEN")]
    token: Option<String>,
    /// Accept any certificate from the API server. Whoever is in between can then read your credentials
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "true")]
    insecure_skip_tls_verify: Option<bool>,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// The UID to impersonate
    #[arg(long, value_name = "UID", requires = "as_user")]
    as_uid: Option<String>,
    /// A group to impersonate. Repeats
    #[arg(long = "as-group", value_name = "GROUP", requires = "as_user")]
    as_groups: Vec<String>,
    /// How long to wait for each request, such as 30s. 0 sets no limit
    #[arg(long, value_name = "DURATION", default_value = "0")]
    request_timeout: Timeout,
}

/// A connection, with the runtime that its requests need.
pub(crate) struct Session {
    pub connection: Connection,
    runtime: Runtime,
}

impl ConnectionArgs {
    pub(crate) fn access(&self) -> Access {
        let flags = self.clone();
        Access {
            kubeconfig: flags.kubeconfig,
            context: flags.context,
            user: flags.user,
            token: flags.token.filter(|token| !token.is_empty()).map(Into::into),
            insecure_skip_tls_verify: flags.insecure_skip_tls_verify.unwrap_or_default(),
            as_user: flags.as_user,
            as_uid: flags.as_uid,
            as_groups: flags.as_groups,
            request_timeout: flags.request_timeout,
        }
    }
}

impl Session {
    pub(crate) fn open(access: &Access) -> Result<Self> {
        outputs::check_credentials(|| access.files_needed())?;
        let runtime = Runtime::new()?;
        Ok(Self { connection: runtime.block_on(Connection::open(access))?, runtime })
    }

    /// For one of many small requests, which may come from several threads.
    pub(crate) fn wait_quietly<T>(&self, request: impl Future<Output = T>) -> T {
        self.runtime.block_on(request)
    }

    /// Runs requests to their end. When that takes long, a terminal shows how far the lists have come.
    pub(crate) fn wait<T>(&self, requests: impl Future<Output = T>) -> T {
        let counted = format!("objects from {}", self.connection.server());
        self.runtime.block_on(with_bar(requests, self.connection.progress(), &counted))
    }
}

/// `counted` says what `progress` counts.
pub(crate) async fn with_bar<T>(work: impl Future<Output = T>, progress: &Progress, counted: &str) -> T {
    tokio::select! {
        outcome = work => outcome,
        never = show(progress, counted) => match never {},
    }
}

/// Dropping this clears the bar.
async fn show(progress: &Progress, counted: &str) -> std::convert::Infallible {
    tokio::time::sleep(BAR_DELAY).await;
    let style = ProgressStyle::with_template("{spinner} {bar:24} {human_pos} {wide_msg}");
    let bar = ProgressBar::new(0).with_style(style.expect("it is valid")).with_finish(ProgressFinish::AndClear);
    bar.set_message(counted.to_owned());
    loop {
        bar.set_length(progress.known());
        bar.set_position(progress.read());
        bar.tick();
        tokio::time::sleep(BAR_INTERVAL).await;
    }
}
