//! `snapshot`: save what the other commands read from a cluster.

use std::path::PathBuf;

use anyhow::Result;
use capi_check::cluster::{Namespaces, Purpose, Scope};
use capi_check::secrets::Salt;
use clap::Args;

use crate::connection::{ConnectionArgs, Session};
use crate::{Status, files, output};

#[derive(Debug, Args)]
pub(crate) struct SnapshotArgs {
    /// Where to write it, whole or not at all [default: stdout]
    #[arg(value_name = "FILE")]
    destination: Option<PathBuf>,
    /// Manifests that will be checked against it: their kinds and references are saved too. Repeats
    #[arg(short, long = "filename", value_name = "PATH", help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Save this namespace [default: those of the manifests, or the context's]
    #[arg(short, long, value_name = "NAME", help_heading = "Scope")]
    namespace: Option<String>,
    /// Save every namespace
    #[arg(short = 'A', long, help_heading = "Scope")]
    all_namespaces: bool,
    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(crate) fn run(args: &SnapshotArgs) -> Result<Status> {
    let files = files::read(&args.files)?;
    let session = Session::open(&args.connection.access())?;
    let default_namespace = args.namespace.as_deref().unwrap_or(session.connection.namespace());
    let namespaces = match &args.namespace {
        _ if args.all_namespaces => Namespaces::All,
        Some(namespace) => Namespaces::Only(namespace),
        None if args.files.is_empty() => Namespaces::Only(default_namespace),
        None => Namespaces::Affected,
    };
    let scope = Scope { namespaces, default_namespace, files: &files, purpose: Purpose::Snapshot };
    let state = session.wait(session.connection.read_state(scope))?;

    let text = capi_check::snapshot::text(&state, &files, Salt::new(fastrand::u64(..)))?;
    match args.destination.as_ref().filter(|path| *path != "-") {
        Some(path) => files::atomic::write(path, text.as_bytes())?,
        None => output::print(&text)?,
    }
    Ok(Status::Passed)
}
