//! `snapshot`: save what the other commands read from a cluster.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;

use anyhow::{Result, anyhow, ensure};
use capi_check::ask::{Answer, Consent, Question};
use capi_check::live::{Namespaces, Purpose, Scope, read_state};
use capi_check::ocm::live::read_for_snapshot;
use capi_check::secrets::Salt;
use capi_check::{Inputs, Options};
use clap::Args;
use jiff::Timestamp;

use crate::ask::{Asker, ExtensionArgs};
use crate::connection::{ConnectionArgs, Session};
use crate::{Status, files, output};

#[derive(Debug, Args)]
pub(crate) struct SnapshotArgs {
    /// Where to write it, whole or not at all. Only a snapshot or an empty file is replaced [default: stdout]
    #[arg(value_name = "FILE")]
    destination: Option<Destination>,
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
    extensions: ExtensionArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

/// A path, or `-` for stdout.
#[derive(Clone, Debug, derive_more::From)]
#[from(OsString)]
pub(crate) struct Destination(PathBuf);

impl Destination {
    pub(crate) fn file(&self) -> Option<&Path> {
        Some(self.0.as_path()).filter(|path| *path != "-")
    }

    /// `snapshot -f a.yaml b.yaml` is easily typed for two manifests.
    fn check_replaceable(&self) -> Result<()> {
        ensure!(
            !self.file().is_some_and(files::atomic::would_lose_content)
                || capi_check::snapshot::is_snapshot(&files::read(slice::from_ref(&self.0))?),
            "{} exists and is not a snapshot\nName another file, or remove this one first.",
            self.0.display()
        );
        Ok(())
    }
}

pub(crate) fn run(args: &SnapshotArgs) -> Result<Status> {
    args.destination.as_ref().map(Destination::check_replaceable).transpose()?;
    let files = files::read(&args.files)?;
    let session = Session::open(&args.connection.access())?;
    // As in kubectl, an empty -n is none.
    let chosen = args.namespace.as_deref().filter(|namespace| !namespace.is_empty());
    let default_namespace = chosen.unwrap_or(session.connection.namespace());
    let namespaces = match chosen {
        _ if args.all_namespaces => Namespaces::All,
        Some(namespace) => Namespaces::Only(namespace),
        None if args.files.is_empty() => Namespaces::Only(default_namespace),
        None => Namespaces::Affected,
    };
    let deleted = &capi_check::Manifests::default();
    let scope = Scope { namespaces, default_namespace, files: &files, deleted, purpose: Purpose::Snapshot };
    let mut inputs = Inputs::at(Timestamp::now());
    inputs.state = session.wait(read_state(&session.connection, scope))?;
    inputs.files = files;
    session.wait(read_for_snapshot(&session.connection, &mut inputs, default_namespace))?;
    let heard = ask(args, &session, &mut inputs, default_namespace)?;

    let text = capi_check::snapshot::text(&inputs.state, &inputs.files, &heard, Salt::new(fastrand::u64(..)))?;
    match args.destination.as_ref().and_then(Destination::file) {
        Some(path) => files::atomic::write(path, text.as_bytes())?,
        None => output::print(&text)?,
    }
    let failure = heard.iter().find_map(|(question, answer)| match answer {
        Answer::Failed(failure, details) => Some((&question.about, failure, details)),
        Answer::Given(_) => None,
    });
    let Some((about, failure, details)) = failure else { return Ok(Status::Passed) };
    let (kind, name) = (&about.kind, &about.name);
    output::print_error(&anyhow!("the snapshot lacks answers: an extension of {kind} {name} {failure}: {details}"));
    Ok(Status::Failed)
}

/// What the extensions say to the plan of the manifests, or without any to `rollout`.
fn ask(
    args: &SnapshotArgs,
    session: &Session,
    inputs: &mut Inputs,
    namespace: &str,
) -> Result<Vec<(Question, Answer)>> {
    inputs.answers.consent = args.extensions.consent();
    if inputs.answers.consent == Consent::default() {
        return Ok(Vec::new());
    }
    let mut options = Options::default();
    options.default_namespace = Some(namespace.into());
    let check = if args.files.is_empty() { capi_check::rollout } else { capi_check::plan };
    let heard = RefCell::new(Vec::new());
    let hear = |question: &Question, answer: &Answer| heard.borrow_mut().push((question.clone(), answer.clone()));
    let asker = Asker { extensions: &args.extensions, connection: &args.connection, session: Some(session) };
    asker.run(inputs, |inputs| check(inputs, &options), hear)?;
    Ok(heard.into_inner())
}
