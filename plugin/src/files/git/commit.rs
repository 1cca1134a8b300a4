//! Reading one commit through the `git` program. Nothing in the repository is changed.
//!
//! A checkout into a temporary folder would run the repository's filters, leave its Secrets on disk after Ctrl-C, and
//! need the whole commit for links to resolve.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::files::read_limited;

const SUBMODULE_MODE: &str = "160000";
const FILE_MODE_PREFIX: &str = "100";

/// A commit of the repository that a folder is in.
pub(super) struct Commit {
    /// The top of the work tree.
    pub top: PathBuf,
    id: String,
    /// `git cat-file --batch`, which answers every question in one process.
    git: Child,
    answers: BufReader<ChildStdout>,
}

/// What a path led to at the commit, after following symbolic links.
pub(super) enum Found {
    File {
        id: String,
        bytes: Vec<u8>,
    },
    Folder {
        id: String,
        entries: Vec<Entry>,
    },
    /// A link that leaves the repository.
    Outside,
    Nothing,
}

pub(super) struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

pub(super) enum EntryKind {
    File,
    FolderOrLink,
    Submodule { commit: String },
}

impl Commit {
    pub fn open(folder: &Path, revision: &str) -> Result<Self> {
        let top = PathBuf::from(run(folder, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
        let id = run(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let id =
            id.ok().with_context(|| format!("git knows no commit {revision}; in a shallow clone, fetch it first"))?;
        let mut command = git(&top, &["cat-file", "--batch", "--follow-symlinks"]);
        let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run git")?;
        let answers = BufReader::new(git.stdout.take().context("git has no stdout")?);
        Ok(Self { top, id: id.trim_end().into(), git, answers })
    }

    /// Where a folder of the work tree lies below the top: empty, or ending in a slash.
    pub fn prefix_of(folder: &Path) -> Result<String> {
        Ok(run(folder, &["rev-parse", "--show-prefix"])?.trim_end_matches('\n').into())
    }

    /// The files of the commit that the work tree no longer has.
    pub fn deleted_since(&self) -> Result<Vec<String>> {
        let names =
            run(&self.top, &["diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=D", &self.id, "--"])?;
        Ok(names.split_terminator('\0').map(String::from).collect())
    }

    /// Looks up a path that starts at the top of the repository.
    pub fn find(&mut self, path: &str) -> Result<Found> {
        ensure!(!path.contains(['\n', '\r']), "git cannot be asked for a name with a line break in it");
        writeln!(self.git.stdin.as_mut().context("git has no stdin")?, "{}:{path}", self.id)?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        Ok(match header.split_whitespace().collect::<Vec<_>>()[..] {
            [.., "missing"] => Found::Nothing,
            [id, "blob", size] => Found::File { id: id.into(), bytes: self.body(size)? },
            [id, "tree", size] => Found::Folder { id: id.into(), entries: entries(&self.body(size)?, id.len() / 2)? },
            ["symlink", size] => self.body(size).map(|_| Found::Outside)?,
            ["dangling" | "loop" | "notdir", size] => self.body(size).map(|_| Found::Nothing)?,
            _ => bail!("git answered {:?}", header.trim_end()),
        })
    }

    fn body(&mut self, size: &str) -> Result<Vec<u8>> {
        let size = size.parse()?;
        let bytes = read_limited((&mut self.answers).take(size), size)?;
        self.answers.read_exact(&mut [0]).context("git ended early")?;
        Ok(bytes)
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        // It may be in the middle of an answer that was too large to read.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

/// A tree is a run of `MODE NAME\0ID`, with the id in binary.
fn entries(mut tree: &[u8], id_bytes: usize) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while let Some(end) = tree.iter().position(|byte| *byte == 0) {
        let header = String::from_utf8_lossy(&tree[..end]);
        let (mode, name) = header.split_once(' ').context("a tree's entry has no mode")?;
        let (id, rest) = tree[end + 1..].split_at_checked(id_bytes).context("a tree's entry has no id")?;
        let kind = match mode {
            SUBMODULE_MODE => EntryKind::Submodule { commit: id.iter().map(|byte| format!("{byte:02x}")).collect() },
            _ if mode.starts_with(FILE_MODE_PREFIX) => EntryKind::File,
            _ => EntryKind::FolderOrLink,
        };
        entries.push(Entry { name: name.into(), kind });
        tree = rest;
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // A hook inherits these, and they would point git away from the repository that the folder is in.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.arg("-C").arg(folder).args(arguments);
    command
}

fn run(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = git(folder, arguments).output().context("cannot run git")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
