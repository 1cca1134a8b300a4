//! The command line. Doc comments here are the help text.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use clap::value_parser;
use url::Url;

/// Serves the checks of kubectl capi-check over REST. Open /docs to try them
#[derive(Debug, Parser)]
#[command(version, args_override_self = true)]
pub(crate) struct Args {
    /// The address and port to listen on. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: String,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The PEM private key of the certificate
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Let pages of this origin call the API, such as https://dashboard.example.com. Repeats
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    pub cors_origin: Vec<String>,
    /// The least severe level that is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
    /// Print the OpenAPI specification and exit
    #[arg(long)]
    pub print_openapi: bool,
    #[command(flatten)]
    pub cluster: LiveArgs,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Management cluster")]
pub(crate) struct LiveArgs {
    /// Watch a management cluster, and check against it for callers who bring a Kubernetes token
    #[arg(long)]
    pub live: bool,
    /// The kubeconfig to use [default: those in KUBECONFIG, ~/.kube/config, or the pod's ServiceAccount]
    #[arg(long, value_name = "PATH", requires = "live")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use [default: the current one]
    #[arg(long, value_name = "NAME", requires = "live")]
    pub context: Option<String>,
    /// Accept only tokens issued for this audience. Repeats [default: the API server's]
    #[arg(long, value_name = "NAME", requires = "live")]
    pub token_audience: Vec<String>,
    /// Ask the cluster's runtime extensions for callers who may update a Cluster. Off by default: some extensions
    /// write Secrets while they answer
    #[arg(long, requires = "live")]
    pub call_extensions: bool,
    /// A PEM client certificate for the extensions
    #[arg(long, value_name = "FILE", requires_all = ["call_extensions", "extension_client_key"])]
    pub extension_client_cert: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "FILE", requires = "extension_client_cert")]
    pub extension_client_key: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// The largest request body, before and after decompression
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = value_parser!(u16).range(1..=2048))]
    max_body_mib: u16,
    /// The memory that all requests may hold together. One may take three quarters of it
    #[arg(long, value_name = "MIB", default_value_t = 1024, value_parser = value_parser!(u32).range(16..))]
    max_memory_mib: u32,
    /// The longest that a body may take to arrive, a check to wait and run, and a client to read a MiB of its reply
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    timeout: NonZeroU16,
    /// The checks that run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    max_concurrent: Option<NonZeroU16>,
    /// The checks that may wait for their turn
    #[arg(long, value_name = "N", default_value_t = 256)]
    pub max_queued: u16,
}

impl Limits {
    pub fn max_body_bytes(&self) -> usize {
        usize::from(self.max_body_mib) << 20
    }

    pub fn max_memory_bytes(&self) -> usize {
        (self.max_memory_mib as usize) << 20
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.get().into())
    }

    pub fn max_concurrent(&self) -> usize {
        self.max_concurrent.map_or_else(cores, |limit| limit.get().into())
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// An origin as browsers write it.
fn origin(text: &str) -> Result<String, &'static str> {
    let is_origin = |url: &Url| url.origin().is_tuple() && url.path() == "/" && !text.contains('*');
    let url = Url::parse(text).ok().filter(is_origin).ok_or("give one scheme and host, with no path or wildcard")?;
    Ok(url.origin().ascii_serialization())
}
