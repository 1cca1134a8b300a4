//! Which copy of the file decides. The work tree is the change under review, so it has no say in that.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use capi_check::report::ConfigChange;

use super::file::{Config, Target};
use super::{ConfigArgs, FILE_NAME};
use crate::files::git::history::{History, short_name};
use crate::files::{self, normalised, real_path};

/// What a run goes by.
pub(super) struct Settings {
    /// Absolute. The work tree may lack it.
    pub place: PathBuf,
    pub history: Option<History>,
    /// From the command line, or else from the copy that decides.
    pub base_ref: Option<String>,
    pub config: Config,
    /// The targets that only the work tree's copy has in this form. They are checked beside the others.
    pub proposed: Vec<Target>,
    /// Whether the base or the user vouches for `config`.
    pub is_trusted: bool,
    pub change: Option<ConfigChange>,
}

/// A commit that the change cannot have chosen.
struct Authority {
    name: String,
    commit: String,
}

/// `None` when neither the base nor the work tree has a file. `base_ref` is the command line's.
pub(super) fn settings(args: &ConfigArgs, base_ref: Option<&str>) -> Result<Option<Settings>> {
    let here = real_path(Path::new("."));
    // A link is the change's to redirect, so the path counts as it is written.
    let named = args.config.as_ref().map(|path| normalised(&here.join(path)));
    let history = match (History::around(&here)?, &named) {
        (Some(history), _) if named.as_ref().is_none_or(|path| path.starts_with(history.top())) => Some(history),
        (_, Some(path)) => History::around(&real_path(path))?,
        (_, None) => None,
    };
    let top = history.as_ref().map_or(&*here, History::top);
    let places = match named {
        Some(path) if path.starts_with(top) => vec![path],
        Some(path) => vec![real_path(&path)],
        None => here.ancestors().take_while(|it| it.starts_with(top)).map(|it| it.join(FILE_NAME)).collect(),
    };
    let given = args.config_ref.as_deref().or(base_ref);
    let authority = match &history {
        Some(history) if !args.trust_config => Authority::find(history, given)?,
        _ => None,
    };
    let name_of = |place: &Path| place.strip_prefix(top).unwrap_or(place).display().to_string();

    if let Some((history_now, authority)) = history.as_ref().zip(authority.as_ref()) {
        // The base is searched first, lest a new file nearer by take the place of its own.
        for place in &places {
            let Some(text) = history_now.text_at(&authority.commit, place)? else { continue };
            let config = Config::parse(&text, &format!("{}:{}", authority.name, name_of(place)))?;
            let mut settings = Settings::new(place, config, base_ref, true);
            settings.compare(&text, history_now, authority, &name_of(place))?;
            return Ok(Some(Settings { history, ..settings }));
        }
    }

    let Some(place) = places.iter().find(|place| place.symlink_metadata().is_ok()) else { return Ok(None) };
    let name = name_of(place);
    let config = Config::parse(&read(place, &name)?, &name)?;
    let mut settings = Settings::new(place, config, base_ref, args.trust_config);
    if !args.trust_config {
        if let Some(history) = &history {
            ensure_base_is_known(
                history,
                authority.as_ref(),
                settings.config.base_ref.as_deref().filter(|_| given.is_none()),
            )?;
        }
        settings.change = Some(ConfigChange::New { base: authority.map(|authority| authority.name) });
    }
    Ok(Some(Settings { history, ..settings }))
}

/// Without this, a change could name itself as the base, or a commit from before the file.
fn ensure_base_is_known(history: &History, authority: Option<&Authority>, claimed: Option<&str>) -> Result<()> {
    const WAYS: &str = "Name the base with --base-ref, or with --config-ref for validate. \
                        --trust-config goes by the work tree's copy.";
    if !history.has_commits()? {
        return Ok(());
    }
    let Some(Authority { name, commit }) = authority else {
        bail!("git does not know the default branch, whose copy of {FILE_NAME} decides\n{WAYS}");
    };
    if let Some(claimed) = claimed {
        ensure!(
            history.resolve(tip_of(claimed))? == *commit,
            "the default branch, {name}, has no {FILE_NAME}, and the work tree's names another base, {claimed}\n{WAYS}"
        );
    }
    Ok(())
}

/// A branch may have left its base before a gate was set there, so `REF...` too goes by the copy at `REF`.
fn tip_of(revision: &str) -> &str {
    revision.split_once("...").map_or(revision, |(tip, _)| tip)
}

/// Without what an editor adds when it saves.
fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').trim_end().lines()
}

fn read(place: &Path, name: &str) -> Result<String> {
    let bytes = files::read_file(place).with_context(|| format!("cannot read {name}"))?;
    String::from_utf8(bytes).ok().with_context(|| format!("{name} is not UTF-8"))
}

impl Authority {
    fn find(history: &History, given: Option<&str>) -> Result<Option<Self>> {
        let revision = match given {
            Some(revision) => Some(tip_of(revision).into()),
            None if history.has_commits()? => history.default_branch()?,
            None => None,
        };
        let Some(revision) = revision else { return Ok(None) };
        Ok(Some(Self { commit: history.resolve(&revision)?, name: short_name(&revision).into() }))
    }
}

impl Settings {
    fn new(place: &Path, config: Config, base_ref: Option<&str>, is_trusted: bool) -> Self {
        let base_ref = base_ref.map(String::from).or(config.base_ref.clone());
        Self { place: place.into(), history: None, base_ref, config, proposed: Vec::new(), is_trusted, change: None }
    }

    /// Notes what the change does to the file, whose deciding copy is `text`.
    fn compare(&mut self, text: &str, history: &History, authority: &Authority, name: &str) -> Result<()> {
        let now = self.place.symlink_metadata().is_ok().then(|| read(&self.place, name)).transpose()?;
        let is_now = |then: Option<&str>| match (then, &now) {
            (Some(then), Some(now)) => lines_of(then).eq(lines_of(now)),
            (then, now) => then.is_none() && now.is_none(),
        };
        // A branch that only lags has not changed it. A shallow clone cannot tell.
        let lags = || {
            let fork = history.resolve(&format!("{}...", authority.commit));
            fork.and_then(|fork| history.text_at(&fork, &self.place)).is_ok_and(|then| is_now(then.as_deref()))
        };
        if is_now(Some(text)) || lags() {
            return Ok(());
        }
        let base = authority.name.clone();
        let Some(now) = now else {
            self.change = Some(ConfigChange::Deleted { base });
            return Ok(());
        };
        // Once merged, a broken file would stop every run.
        let edited = Config::parse(&now, name)?;
        self.proposed = edited.targets.into_iter().filter_map(|target| self.config.proposal(target)).collect();
        self.change = Some(ConfigChange::Edited { base });
        Ok(())
    }
}

impl Config {
    /// A target of the work tree whose sources are new, under the base's rules. So one change can add a folder and the
    /// source that reads it.
    fn proposal(&self, Target { name, sources, capi_version, .. }: Target) -> Option<Target> {
        if let Some(known) = self.targets.iter().find(|known| known.name == name) {
            return (known.sources != sources).then(|| Target { sources, ..known.clone() });
        }
        let mut fail_on: Vec<_> = self.targets.iter().flat_map(|target| target.fail_on.clone()).collect();
        if self.targets.iter().any(|target| target.max_replace.is_some()) {
            fail_on.extend(String::from("replace").try_into().ok());
        }
        fail_on.sort_by(|a, b| a.text.cmp(&b.text));
        fail_on.dedup_by(|a, b| a.text == b.text);
        let max_spare_hosts = self.targets.iter().filter_map(|target| target.max_spare_hosts).min();
        Some(Target { name, sources, capi_version, fail_on, max_spare_hosts, ..Target::default() })
    }
}

impl Settings {
    /// Refuses what only the work tree's copy asks for, and that would reach beyond the repository.
    pub fn permit(&self, target: &Target) -> Result<()> {
        let known = self.config.targets.iter().find(|known| self.is_trusted && known.name == target.name);
        let is_known = |command: &&String| known.is_some_and(|known| known.sources.render.contains(command));
        if let Some(command) = target.sources.render.iter().find(|command| !is_known(command)) {
            bail!(
                "only the work tree's {FILE_NAME} has the command `{command}`\nRead it, then run it with --trust-config."
            );
        }
        let Some(history) = &self.history else { return Ok(()) };
        let paths =
            |target: &Target| Vec::from_iter(target.sources.paths().chain(&target.state).chain(&target.crds).cloned());
        let known = known.map(paths).unwrap_or_default();
        for path in paths(target).iter().filter(|path| !known.contains(path)) {
            ensure!(
                normalised(&self.place.with_file_name(path)).starts_with(history.top()),
                "only the work tree's {FILE_NAME} names {path}, which is outside the repository\nAllow it with --trust-config."
            );
        }
        Ok(())
    }
}
