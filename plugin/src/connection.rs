//! kubectl's connection flags, and waiting for an API server. Nothing else reads a kubeconfig.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use capi_check::live::Source;
use capi_check_client::{Access, Connection, Progress, Timeout};
use clap::Args;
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
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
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
        let Self { kubeconfig, context, as_user, as_groups, request_timeout } = self.clone();
        Access { kubeconfig, context, as_user, as_groups, request_timeout }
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
        self.runtime.block_on(async {
            tokio::select! {
                outcome = requests => outcome,
                never = show(self.connection.progress(), self.connection.server()) => match never {},
            }
        })
    }
}

/// Dropping this clears the bar.
async fn show(progress: &Progress, server: &str) -> std::convert::Infallible {
    tokio::time::sleep(BAR_DELAY).await;
    let style = ProgressStyle::with_template("{spinner} {bar:24} {human_pos} objects {wide_msg}");
    let bar = ProgressBar::new(0).with_style(style.expect("it is valid")).with_finish(ProgressFinish::AndClear);
    bar.set_message(format!("from {server}"));
    loop {
        bar.set_length(progress.known());
        bar.set_position(progress.read());
        bar.tick();
        tokio::time::sleep(BAR_INTERVAL).await;
    }
}
