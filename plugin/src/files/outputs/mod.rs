//! Refusing a run whose output would replace an input, or another output.
//!
//! The arguments are told apart by their types. Every plain path is an input, so a new flag is guarded unasked.

mod place;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::{Arg, ArgMatches, Command};

pub(super) use place::{Place, is_descriptor, resolved};

use super::{STDIN, folder};
use crate::ocm::InventoryFile;
use crate::output::Saved;
use crate::snapshot::Destination;

/// The outputs of this run, for the inputs that only a kubeconfig names.
static OUTPUTS: OnceLock<Vec<Output>> = OnceLock::new();

struct Output {
    /// As an error calls it.
    name: String,
    path: PathBuf,
    place: Place,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It is replaced whole.
    File,
    /// It is replaced only if it is an inventory, which is passed over among manifests.
    Inventory,
    /// The shell has opened it, and it is added to.
    Stream,
}

/// Checks the outputs of a command line against each other and against its inputs.
pub(crate) fn check(command: &Command, matches: &ArgMatches) -> Result<()> {
    if let Some((name, matches)) = matches.subcommand() {
        return command.find_subcommand(name).map_or(Ok(()), |command| check(command, matches));
    }
    let mut outputs = Vec::from_iter(standard_streams());
    for argument in command.get_arguments() {
        let reports = values::<Saved>(matches, argument).map(|saved| (&*saved.path, Kind::File));
        let snapshots = values::<Destination>(matches, argument).filter_map(|it| Some((it.file()?, Kind::File)));
        let inventories = values::<InventoryFile>(matches, argument).map(|it| (it.path(), Kind::Inventory));
        for (path, kind) in reports.chain(snapshots).chain(inventories) {
            let Some(output) = Output::new(describe(argument, path), path, kind)? else { continue };
            outputs.iter().try_for_each(|other| output.check_against(other))?;
            outputs.push(output);
        }
    }
    // The shell has emptied it already, or just made it.
    outputs.retain(|output| output.kind != Kind::Stream || fs::metadata(&output.path).is_ok_and(|it| it.len() > 0));
    for argument in command.get_arguments().filter(|_| !outputs.is_empty()) {
        values::<PathBuf>(matches, argument).try_for_each(|path| spare(&outputs, &describe(argument, path), path))?;
    }
    OUTPUTS.get_or_init(|| outputs);
    Ok(())
}

/// Checks the outputs against the kubeconfigs and the files that they name.
pub(crate) fn check_credentials(files: impl FnOnce() -> Vec<PathBuf>) -> Result<()> {
    let Some(outputs) = OUTPUTS.get().filter(|outputs| !outputs.is_empty()) else { return Ok(()) };
    files().iter().try_for_each(|path| spare(outputs, &format!("{}, which the connection needs", path.display()), path))
}

/// Checks the outputs against inputs that no flag names.
pub(crate) fn check_inputs<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let Some(outputs) = OUTPUTS.get().filter(|outputs| !outputs.is_empty()) else { return Ok(()) };
    paths.into_iter().try_for_each(|path| spare(outputs, &path.display().to_string(), path))
}

impl Output {
    /// `None` for a device or a pipe.
    fn new(name: String, path: &Path, kind: Kind) -> Result<Option<Self>> {
        let kind = if is_descriptor(path) { Kind::Stream } else { kind };
        if kind == Kind::File {
            // Finding this out at the end would lose the report of a write.
            check_writable(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Place::of(path).map(|place| Self { name, path: path.into(), place, kind }))
    }

    fn check_against(&self, other: &Self) -> Result<()> {
        let can_share = self.kind == Kind::Stream && other.kind == Kind::Stream;
        ensure!(
            can_share || self.place != other.place,
            "{} and {} are the same file\nGive each output a file of its own.",
            other.name,
            self.name
        );
        Ok(())
    }

    fn spare(&self, input: &str, place: Option<&Place>) -> Result<()> {
        ensure!(place != Some(&self.place), "{} would overwrite the input {input}\nWrite to another file.", self.name);
        Ok(())
    }

    /// Whether a search of `root`, which has found `manifests`, would find this file once it is there.
    fn would_join(&self, root: &Path, manifests: &[PathBuf]) -> bool {
        let Ok(path) = resolved(&self.path) else { return false };
        let Some(parent) = path.parent().filter(|_| folder::is_manifest(&path)) else { return false };
        // Links may lead to folders outside the root.
        let folders = manifests.iter().flat_map(|file| file.ancestors().skip(1).take_while(|it| it.starts_with(root)));
        let is_above =
            |folder: PathBuf| parent.strip_prefix(folder).is_ok_and(|below| !below.iter().any(folder::is_hidden));
        let folders: BTreeSet<_> = folders.chain([root]).collect();
        folders.into_iter().filter_map(|folder| folder.canonicalize().ok()).any(is_above)
    }
}

fn spare(outputs: &[Output], name: &str, input: &Path) -> Result<()> {
    if input != STDIN && input.is_dir() {
        return spare_folder(outputs, name, input);
    }
    let place = if input == STDIN { Place::behind(io::stdin()) } else { Place::of(input) };
    outputs.iter().try_for_each(|output| output.spare(name, place.as_ref()))
}

fn spare_folder(outputs: &[Output], name: &str, root: &Path) -> Result<()> {
    let manifests = folder::search(root)?;
    let places: Vec<_> = manifests.iter().map(|file| Place::of(file)).collect();
    for output in outputs.iter().filter(|output| output.kind != Kind::Inventory) {
        for (file, place) in manifests.iter().zip(&places) {
            output.spare(&format!("{} of {name}", file.display()), place.as_ref())?;
        }
        ensure!(
            output.kind == Kind::Stream || !output.would_join(root, &manifests),
            "{} is inside the input {name}, so the next run would read it as a manifest\n\
             Write it outside that folder.",
            output.name
        );
    }
    Ok(())
}

fn check_writable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "it is a folder");
    if !path.exists() || path.is_file() {
        let path = resolved(path)?;
        tempfile::tempfile_in(path.parent().unwrap_or(&path))?;
    }
    Ok(())
}

fn standard_streams() -> impl Iterator<Item = Output> {
    let streams = [("stdout", Place::behind(io::stdout())), ("stderr", Place::behind(io::stderr()))];
    streams.into_iter().filter_map(|(name, place)| {
        Some(Output { name: name.into(), path: Path::new("/dev").join(name), place: place?, kind: Kind::Stream })
    })
}

/// Nothing when the argument holds another type.
fn values<'a, T: Clone + Send + Sync + 'static>(
    matches: &'a ArgMatches,
    of: &Arg,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    matches.try_get_many(of.get_id().as_str()).ok().flatten().into_iter().flatten()
}

fn describe(argument: &Arg, path: &Path) -> String {
    let flag = argument.get_short().map(|short| format!("-{short} "));
    let flag = flag.or_else(|| Some(format!("--{} ", argument.get_long()?)));
    format!("{}{}", flag.unwrap_or_default(), path.display())
}
