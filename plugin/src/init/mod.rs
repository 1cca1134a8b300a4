//! `init`: looks at a repository, and writes its `capi-check.yaml`.

mod find;
mod group;
mod write;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use walkdir::WalkDir;

use crate::Status;
use crate::config::FILE_NAME;
use crate::files::git::history::{History, files_here, short_name};
use crate::files::{atomic, normalised, real_path};
use crate::output::{self, Line, Tone, count};
use crate::sources::survey;

#[derive(Debug, Args)]
pub(crate) struct InitArgs {
    /// Replace the file if it is there
    #[arg(long)]
    force: bool,
    /// Print the file, and write nothing
    #[arg(long, conflicts_with = "force")]
    dry_run: bool,
}

pub(crate) fn run(args: &InitArgs) -> Result<Status> {
    let is_free = Path::new(FILE_NAME).symlink_metadata().is_err();
    ensure!(
        is_free || args.force || args.dry_run,
        "{FILE_NAME} is there already\nReplace it with --force, or compare with --dry-run."
    );
    let history = History::around(&real_path(Path::new(".")))?;
    let files = if history.is_some() { files_here()? } else { all_files() };
    let origins = survey::origins(&files);
    let find::Found { candidates, mut doubts } = find::candidates(&origins, &files);
    let drafts = group::drafts(&candidates, &origins, &files, &mut doubts);
    if drafts.is_empty() {
        let lines: String = doubts.iter().map(|doubt| format!("\n{doubt}")).collect();
        bail!("found no manifests of Cluster API that can be planned, and wrote nothing{lines}");
    }

    let base_ref = match &history {
        Some(history) if !history.has_commits()? => history.default_branch()?.map(|it| short_name(&it).into()),
        Some(history) => history.default_branch()?.map(|branch| format!("{}...", short_name(&branch))),
        None => None,
    };
    if base_ref.is_none() {
        doubts.push("Which branch is applied: git names no default one here. Set baseRef, or give plan a base.".into());
    }
    let text = write::file(base_ref.as_deref(), &drafts, &doubts);
    if args.dry_run {
        output::print(&text)?;
        return Ok(Status::Passed);
    }
    atomic::write(Path::new(FILE_NAME), text.as_bytes())?;

    let against = base_ref.map(|base_ref| format!(", against {base_ref}")).unwrap_or_default();
    let mut lines = vec![
        Line::at(0).toned(Tone::Strong, format_args!("Wrote {FILE_NAME}: {}{against}", count(drafts.len(), "target"))),
    ];
    lines.extend(drafts.iter().map(|draft| Line::at(2).plain(format_args!("{}: {}", draft.name, draft.description))));
    if !doubts.is_empty() {
        lines.extend([Line::at(0), Line::at(0).toned(Tone::Unsure, "Could not tell")]);
        lines.extend(doubts.iter().map(|doubt| Line::at(2).plain(doubt)));
    }
    lines.extend([Line::at(0), Line::at(0).plain("Read the file, run kubectl capi-check plan, and commit it.")]);
    output::print_lines(&lines)?;
    Ok(Status::Passed)
}

/// Outside git.
fn all_files() -> Vec<PathBuf> {
    let entries = WalkDir::new(".").sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| normalised(entry.path())).collect()
}
