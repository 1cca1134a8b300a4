//! Checking the targets one after another, into one answer.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use capi_check::report::{Command as Question, Report};
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches};

use super::deciding::Settings;
use super::file::Target;
use super::flag::Flag;
use super::flags::{Flags, SOURCES, refusal};
use super::{FILE_NAME, coverage};
use crate::Status;
use crate::args::{Cli, Command, ManifestArgs, PlanArgs};
use crate::check::{self, Answer};
use crate::files::{self, real_path};
use crate::output::{Outcome, OutputArgs, Several};

/// Each of these speaks of one management cluster.
const FOR_ONE_TARGET: [Flag; 4] = [Flag::Base, Flag::Previous, Flag::Delete, Flag::Context];
/// With one of these, a plan is against what runs.
const CLUSTER_FLAGS: [Flag; 2] = [Flag::Context, Flag::Kubeconfig];

struct Run<'a> {
    settings: &'a Settings,
    subcommand: &'a str,
    given: Flags,
    is_one_of_several: bool,
}

/// `wanted` are the names of `--target`, and `matches` those of `command`.
pub(super) fn targets(
    settings: &Settings,
    wanted: &[String],
    command: &clap::Command,
    matches: &ArgMatches,
) -> Result<Status> {
    let all: Vec<_> = settings.config.targets.iter().chain(&settings.proposed).collect();
    if let Some(unknown) = wanted.iter().find(|name| !all.iter().any(|target| target.name == **name)) {
        bail!("there is no target {unknown}\nThe targets are {}.", names(&settings.config.targets));
    }

    // Paths, patterns and commands of the file start at its folder.
    let (here, folder) = (real_path(Path::new(".")), settings.place.parent().unwrap_or(&settings.place));
    std::env::set_current_dir(folder).with_context(|| format!("cannot enter {}", folder.display()))?;
    let given = Flags::given(command, matches, Some(&*here).filter(|here| *here != folder));
    // A pipeline with a job for each target has none yet for a new one, which would go unplanned.
    let is_new = |target: &Target| !settings.config.targets.iter().any(|known| known.name == target.name);
    let is_for_one = [&SOURCES[..], &FOR_ONE_TARGET, &CLUSTER_FLAGS, &[Flag::State, Flag::Live, Flag::DryRun]]
        .iter()
        .any(|it| given.any_of(it).is_some());
    let takes_new = command.get_name() == "plan" && !is_for_one;
    let is_chosen = |it: &&Target| wanted.is_empty() || wanted.contains(&it.name) || (takes_new && is_new(it));
    let (chosen, mut others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_chosen);
    others.retain(|target| !is_new(target));
    let is_one_of_several = chosen.iter().any(|target| target.name != chosen[0].name);
    let run = Run { settings, subcommand: command.get_name(), given, is_one_of_several };
    run.ensure_flags_fit(chosen.len())?;

    let mut answers: Vec<_> = chosen.iter().map(|target| run.check(target)).collect();
    if settings.config.targets.len() + settings.proposed.len() > 1 {
        for (target, answer) in chosen.iter().zip(&mut answers) {
            answer.iter_mut().for_each(|answer| answer.report.target = Some(target.name.clone()));
        }
    }
    // What a target that did not run would have read is not known, and the run fails as it is.
    let is_whole = run.is_plan() && answers.iter().all(Result::is_ok) && run.given.any_of(&SOURCES).is_none();
    let mut uncovered = Vec::new();
    if is_whole && run.given.any_of(&[Flag::Base, Flag::Previous]).is_none() {
        let read: HashSet<_> =
            answers.iter().flatten().flat_map(|answer| &answer.read).map(|file| real_path(file)).collect();
        uncovered = coverage::uncovered(settings, read, &others)?;
    }
    let add_to = |report: &mut Report| {
        let name = settings.place.file_name().unwrap_or_default().to_string_lossy();
        report.add_config_findings(&name, settings.change.as_ref(), &uncovered);
    };
    if answers.len() == 1 {
        let mut answer = answers.remove(0).with_context(|| format!("target {}", chosen[0].name))?;
        add_to(&mut answer.report);
        return answer.print();
    }

    let mut repository = Report::of_repository(if run.is_plan() { Question::Plan } else { Question::Validate });
    add_to(&mut repository);
    let outcome = |(target, answer): (&&Target, Result<Answer>)| {
        Outcome::new(run.title(target), answer.map(|answer| (answer.report, answer.output)))
    };
    let outcomes = chosen.iter().zip(answers).map(outcome).collect();
    run.output()?.print_several(Several { repository, outcomes, file: settings.place.clone() })
}

fn names(targets: &[Target]) -> String {
    targets.iter().map(|target| &*target.name).collect::<Vec<_>>().join(", ")
}

impl Run<'_> {
    fn is_plan(&self) -> bool {
        self.subcommand == "plan"
    }

    fn ensure_flags_fit(&self, targets: usize) -> Result<()> {
        let choose = format!("Choose one with --target: {}.", names(&self.settings.config.targets));
        ensure!(targets == 1 || self.subcommand != "render", "render prints one target's objects\n{choose}");
        let snapshot = (self.is_plan() && self.is_given_a_snapshot()).then_some(Flag::State);
        let flag = self.given.any_of(&SOURCES).or(self.given.any_of(&FOR_ONE_TARGET)).or(snapshot);
        if let Some(flag) = flag.filter(|_| self.is_one_of_several) {
            bail!("--{flag} is for one management cluster\n{choose}");
        }
        Ok(())
    }

    /// Beside a base, a state only lends what that lacks.
    fn is_given_a_snapshot(&self) -> bool {
        self.given.has(Flag::State) && self.given.any_of(&[Flag::Base, Flag::BaseRef]).is_none()
    }

    fn implies_cluster(&self, target: &Target) -> bool {
        let has_snapshot = self.given.has(Flag::State) || !target.state.is_empty();
        self.given.any_of(&CLUSTER_FLAGS).is_some()
            || (!has_snapshot && self.given.any_of(&[Flag::Previous, Flag::PreviousRef]).is_some())
    }

    /// A target that the change gives other sources is checked in both forms.
    fn title(&self, target: &Target) -> String {
        let known = self.settings.config.targets.iter().find(|known| known.name == target.name);
        match known {
            Some(known) if known.sources == target.sources => target.name.clone(),
            Some(_) => format!("{} (changed)", target.name),
            None => format!("{} (new)", target.name),
        }
    }

    fn check(&self, target: &Target) -> Result<Answer> {
        self.settings.permit(target)?;
        let charts = if self.given.any_of(&SOURCES).is_some() { Vec::new() } else { target.charts() };
        let start = ["capi-check", self.subcommand].map(OsString::from);
        let flags = self.flags(target)?;
        let matches = Cli::command()
            .try_get_matches_from(start.into_iter().chain(flags.words()))
            .map_err(|error| refusal(&error))?;
        files::outputs::check(&Cli::command(), &matches)?;
        for chart in &charts {
            files::outputs::check_inputs(chart.values.iter().chain([&chart.location]))?;
        }
        let mut command = Cli::from_arg_matches(&matches)?.command;
        // No flag holds these.
        if let Command::Plan(PlanArgs { change, common, .. })
        | Command::Validate(ManifestArgs { change, common, .. })
        | Command::Render(ManifestArgs { change, common, .. }) = &mut command
        {
            change.sources.charts = charts;
            common.providers.clone_from(&self.settings.config.providers);
        }
        match command {
            Command::Plan(args) => check::plan(args),
            Command::Validate(args) => check::validate(args),
            Command::Render(args) => check::render(args),
            _ => bail!("{} takes no target", self.subcommand),
        }
    }

    fn flags(&self, target: &Target) -> Result<Flags> {
        let mut own = target.flags(self.is_plan());
        let asks_for_cluster = self.given.any_of(&[Flag::Live, Flag::DryRun]).is_some()
            || (self.is_plan() && self.implies_cluster(target));
        if asks_for_cluster {
            own.remove(&[Flag::State]);
        }
        let mut flags = own.overridden_by(&self.given);
        flags.remove(&[Flag::Config, Flag::BaseRef]);
        flags.add(Flag::Config, [&self.settings.place]);

        let is_live = asks_for_cluster || (self.is_plan() && target.is_live());
        let needs_cluster = is_live || self.given.has(Flag::CallExtensions);
        ensure!(
            !needs_cluster || !self.is_one_of_several || target.is_live(),
            "it names no context, so it would be compared with another target's cluster\nGive it one in {FILE_NAME}."
        );
        if !self.is_plan() || self.given.has(Flag::Base) {
            return Ok(flags);
        }
        let has_previous = self.given.any_of(&[Flag::Previous, Flag::PreviousRef]).is_some();
        if is_live || target.has_state() || self.is_given_a_snapshot() || has_previous {
            match &self.settings.base_ref {
                _ if has_previous => {}
                Some(base_ref) => flags.add(Flag::PreviousRef, [base_ref]),
                None => flags.remove(&[Flag::Prune]),
            }
            return Ok(flags);
        }
        let Some(base_ref) = &self.settings.base_ref else {
            bail!(
                "there is nothing to plan against\nSet baseRef, state or context in {FILE_NAME}, or give --base-ref."
            );
        };
        flags.add(Flag::BaseRef, [base_ref]);
        Ok(flags)
    }

    /// The output flags of the command line alone.
    fn output(&self) -> Result<OutputArgs> {
        let command = OutputArgs::augment_args(clap::Command::new("output").no_binary_name(true));
        let names: Vec<_> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
        let words: Vec<_> = self.given.only(&names).words().collect();
        Ok(OutputArgs::from_arg_matches(&command.try_get_matches_from(words)?)?)
    }
}
