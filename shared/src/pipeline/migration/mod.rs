//! `migrate`: rewrite the files, then prove each set of them by planning the old against the new.

mod proof;

mod verdict;

use self::proof::Prover;
use super::namespaces;
use crate::base::error::Error;
use crate::base::release::{Behaviour, Release};
use crate::load::installation::Installation;
use crate::load::manifest::Manifests;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::migrate::{self, File, Rewrite, SourceFile};
use crate::report::{Command, MigratedFile, Migration, ReleaseSource, Report, Severity};
use crate::secrets;

/// The outcome of [`migrate`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Migrated {
    /// It has a `migration`, in which no file is marked as written.
    pub report: Report,
    /// For each of the migration's files in their order, the index of its source and its new content. Empty when any
    /// file could not be read.
    pub contents: Vec<(usize, Vec<u8>)>,
}

/// What do these files become in v1beta2, and does every Machine stay? Of `inputs`, the files are not read.
///
/// `substitute` puts the values that are known for the placeholders of a text.
pub fn migrate(
    sources: &[SourceFile],
    substitute: &(dyn Fn(&str) -> String + Sync),
    inputs: &Inputs,
    options: &Options,
) -> Result<Migrated, Error> {
    let options = options.without_empty_namespaces();
    let state = State::new(namespaces::defaulted(&inputs.state, &options));
    let (release, source) = release(&state, &options)?;
    let Rewrite { files, sets, mut findings } = migrate::rewrite(sources, &state);
    if files.iter().all(|file| file.old.objects().is_empty() && file.findings.is_empty()) {
        return Err(Error::BadInput("the files hold no Kubernetes object".into()));
    }
    findings.extend(inputs.state.all_faults());
    let is_unreadable = files.iter().any(File::is_unreadable) || !inputs.state.faults().is_empty();
    let holds_all = is_unreadable || findings.iter().any(|finding| finding.severity == Severity::Error);

    let is_ready = |set: &&Vec<usize>| {
        !holds_all && set.iter().any(|at| files[*at].is_changed()) && !set.iter().any(|at| files[*at].has_errors())
    };
    let ready: Vec<_> = sets.iter().filter(is_ready).map(Vec::as_slice).collect();
    let proved = Prover { files: &files, substitute, inputs, options: &options, release }.prove(&ready)?;

    let changed = || files.iter().enumerate().filter(|(_, file)| file.is_changed());
    let entry = |(at, file): (usize, &File)| MigratedFile {
        file: file.name().into(),
        proved: proved.files.contains(&at),
        written: false,
        diff: file.diff(),
    };
    let mut report = Report::new(Command::Migrate);
    report.migration = Some(Migration { files: changed().map(entry).collect(), proof: proved.proof });
    (report.capi_version, report.capi_version_source) = (Some(release.to_string()), Some(source));
    (report.admitted, report.assumptions) = (proved.is_admitted, Vec::from_iter(proved.assumptions));
    report.findings =
        files.iter().flat_map(|file| file.findings.clone()).chain(findings).chain(proved.findings).collect();

    let side = |of: fn(&File) -> Manifests| files.iter().map(of).collect();
    let shown =
        Inputs { files: side(|file| file.new.clone()), base: Some(side(|file| file.old.clone())), ..inputs.clone() };
    let contents = changed().filter(|_| !is_unreadable).map(|(at, file)| (at, file.new_bytes())).collect();
    Ok(Migrated { report: secrets::guard(&shown, |_| Ok(report))?, contents })
}

fn release(state: &State, options: &Options) -> Result<(Release, ReleaseSource), Error> {
    let chosen = options.capi_version.as_deref().map(str::parse::<Release>).transpose().map_err(Error::BadOption)?;
    let installation = Installation::detect(state, &State::new([]), chosen);
    match installation.core {
        _ if installation.is_guessed() => Ok((Release::NEWEST, ReleaseSource::Assumed)),
        release if release.has(Behaviour::StoresV1Beta2) => Ok((release, installation.source)),
        release => Err(Error::BadInput(format!(
            "Cluster API {release} does not serve v1beta2\n\
            Upgrade it to v1.11 or later first. To prepare the files, name that release and leave the state out."
        ))),
    }
}
