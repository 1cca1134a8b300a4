//! `migrate`: read the files, ask the core, and write those that it has proved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use capi_check::live::{Namespaces, Purpose, Scope, read_state};
use capi_check::{Inputs, Manifests, Migrated, Options, SourceFile};
use clap::Args;
use jiff::Timestamp;

use crate::Status;
use crate::connection::{ConnectionArgs, Session};
use crate::files::folder::{self, CHART};
use crate::files::{self, STDIN, atomic};
use crate::output::OutputArgs;
use crate::sources::args::name_and_value;
use crate::sources::{Exclusions, Glob, Variables};

pub(crate) const EXAMPLES: &str = "\
Examples:
  kubectl capi-check migrate -f clusters/
  kubectl capi-check migrate -f clusters/ --live --write
  helm template fleet charts/fleet | kubectl capi-check migrate -f -";

#[derive(Debug, Args)]
pub(crate) struct MigrateArgs {
    /// The manifests: a YAML or JSON file, a folder, or - for stdin. Nothing is rendered. Repeats
    #[arg(short, long = "filename", value_name = "PATH", required = true, help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Leave out the files of a folder that match. Repeats
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    exclude: Vec<Glob>,
    /// Also prove it against the Clusters of this snapshot or `kubectl get` output. Repeats
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    state: Vec<PathBuf>,
    /// Also prove it against the Clusters that run
    #[arg(long, conflicts_with = "state", help_heading = "Input")]
    live: bool,
    /// Use the rules of this Cluster API release, v1.11 or later [default: detected, or else the newest]
    #[arg(long, value_name = "VERSION", help_heading = "Input")]
    capi_version: Option<String>,
    /// The time of the check, such as 2031-01-01T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", help_heading = "Input")]
    at: Option<Timestamp>,
    /// The namespace of manifests that name none [default: the context's in a cluster, or else default]
    #[arg(short, long, value_name = "NAME", help_heading = "Input")]
    namespace: Option<String>,
    /// Prove it with this value for ${NAME}. The files keep the placeholder. Repeats
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value, help_heading = "Input")]
    var: Vec<(String, String)>,
    /// Read such values from NAME=VALUE lines, a YAML map, a ConfigMap or a Secret. Repeats
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    vars_from: Vec<PathBuf>,
    /// Edit the files whose migration is proved
    #[arg(long, help_heading = "Writing")]
    write: bool,
    /// Edit the others too, and leave what needs a person as it is
    #[arg(long, requires = "write", help_heading = "Writing")]
    force: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

pub(crate) fn run(mut args: MigrateArgs) -> Result<Status> {
    let paths = paths_in(&args.files, &std::mem::take(&mut args.exclude).into())?;
    for path in paths.iter().filter(|_| args.write) {
        let is_file = path != STDIN && (path.is_file() || !path.exists());
        ensure!(is_file, "--write edits files, and {} is none: leave it out to see the diff", path.display());
    }
    let sources: Vec<_> = paths.iter().map(|path| read(path)).collect::<Result<_>>()?;
    let values = Variables { files: args.vars_from.clone(), given: args.var.clone() }.known()?;
    let substitute = |text: &str| values.put_in(text);

    let (mut inputs, mut options) = (Inputs::at(args.at.unwrap_or_else(Timestamp::now)), Options::default());
    (inputs.state, inputs.secrets) = (files::read_state(&args.state)?, values.secrets());
    // A rewrite changes no chart or kustomization.
    inputs.rendered = true;
    (options.capi_version, options.default_namespace) = (args.capi_version.clone(), args.namespace.clone());
    if args.live {
        let session = Session::open(&args.connection.access())?;
        let default_namespace = options.default_namespace.get_or_insert_with(|| session.connection.namespace().into());
        let manifests =
            |it: &SourceFile| Manifests::read(&it.name, substitute(&String::from_utf8_lossy(&it.bytes)).into());
        let (files, deleted) = (&sources.iter().map(manifests).collect(), &Manifests::default());
        let scope =
            Scope { namespaces: Namespaces::Affected, default_namespace, files, deleted, purpose: Purpose::Machines };
        inputs.state = session.wait(read_state(&session.connection, scope))?;
    }
    let Migrated { mut report, contents, .. } = capi_check::migrate(&sources, &substitute, &inputs, &options)?;

    // A gate of the user's, such as --fail-on warning, holds every file back.
    let mut judged = report.clone();
    judged.judge(&args.output.policy());
    let may_write = args.write && (args.force || judged.gates.iter().all(|gate| !gate.crossed));
    let mut edits = Vec::new();
    for (file, (at, new)) in report.migration.iter_mut().flat_map(|migration| &mut migration.files).zip(&contents) {
        file.written = may_write && (file.proved || args.force);
        edits.extend(file.written.then_some(atomic::Edit { path: &paths[*at], old: &sources[*at].bytes, new }));
    }
    atomic::edit_all(&edits)?;
    args.output.inputs = args.files;
    args.output.print(report)
}

/// Each file once, however many paths lead to it.
fn paths_in(given: &[PathBuf], exclusions: &Exclusions) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for root in given {
        if root != STDIN && root.is_dir() {
            let is_wanted = |path: &PathBuf| !exclusions.has_file(root, path.strip_prefix(root).unwrap_or(path));
            paths.extend(folder::manifests_in(root)?.into_iter().filter(is_wanted));
        } else {
            paths.push(root.clone());
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(files::real_path(path)));
    Ok(paths)
}

fn read(path: &Path) -> Result<SourceFile> {
    let (name, bytes) = if path == STDIN {
        ("<stdin>".into(), files::read_stdin())
    } else {
        (files::name_of(path), files::read_file(path))
    };
    let is_templates = |folder: &Path| folder.ends_with("templates") && folder.with_file_name(CHART).exists();
    let is_chart_template = path != STDIN && files::real_path(path).ancestors().any(is_templates);
    Ok(SourceFile { bytes: bytes.with_context(|| format!("cannot read {name}"))?, name, is_chart_template })
}
