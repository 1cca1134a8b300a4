//! `plan`, `rollout`, `validate` and `render`: gather the inputs, and ask the core.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use capi_check::ask::Consent;
use capi_check::live::{Namespaces, Purpose, Scope, read_state};
use capi_check::ocm::live::read_for_plan;
use capi_check::report::Report;
use capi_check::rest::CheckRequest;
use capi_check::{Inputs, Manifests, Options};
use jiff::Timestamp;

use crate::args::{ChangeArgs, CommonArgs, ManifestArgs, PlanArgs, RolloutArgs};
use crate::ask::Asker;
use crate::connection::Session;
use crate::output::OutputArgs;
use crate::remote::Remote;
use crate::sources::{Making, Past, Sides, Source};
use crate::{Status, files};

/// One of the core's commands.
type Question = fn(&Inputs, &Options) -> Result<Report, capi_check::Error>;

/// A check whose inputs are being gathered.
struct Check {
    inputs: Inputs,
    options: Options,
    args: CommonArgs,
    remote: Option<Remote>,
    /// Present once the state has been read from the cluster.
    session: Option<Session>,
    /// Whether the remote server is to read its cluster.
    is_live: bool,
    making: Making,
    read: Vec<PathBuf>,
}

/// A report that is yet to be judged and shown.
pub(crate) struct Answer {
    pub report: Report,
    pub output: OutputArgs,
    /// The files that its manifests were made from.
    pub read: Vec<PathBuf>,
}

impl Answer {
    pub fn print(self) -> Result<Status> {
        self.output.print(self.report)
    }
}

pub(crate) fn plan(args: PlanArgs) -> Result<Answer> {
    let paths = [&args.base[..], &args.previous].concat();
    let revision = args.base_ref.as_ref().or(args.previous_ref.as_ref());
    let past = match revision {
        Some(revision) => Past::Commit(revision),
        None if paths.is_empty() => Past::Nothing,
        None => Past::Paths(&paths),
    };
    let recipe = args.change.sources.clone().recipe(args.common.namespace.as_deref());
    let mut sides = recipe.read(past)?;
    let previous = sides.base.take_if(|_| !args.previous.is_empty() || args.previous_ref.is_some());
    // Beside --delete the core cannot tell an empty -f, which a failed command leaves, from none.
    let is_empty = !recipe.sources.is_empty() && sides.files.objects().is_empty() && sides.files.faults().is_empty();
    ensure!(!is_empty || args.delete.is_empty() || args.prune == Some(true), "the files hold no Kubernetes object");
    // With a base, the state only lends what that lacks.
    let state = if sides.base.is_some() {
        files::read_past(&args.common.state)
    } else {
        files::read_state(&args.common.state)
    }?;
    let mut check = Check::of_change(sides, state, args.change, args.common)?;
    check.options.prune = args.prune;
    check.options.whole_set = revision.is_some();
    check.options.local_classes = args.local_classes;
    check.inputs.previous = previous;
    check.inputs.deleted = files::read_past(&args.delete)?;
    if check.inputs.base.is_none() && check.args.state.is_empty() {
        check.read_cluster(Purpose::Machines)?;
    }
    check.answer("v1/plan", capi_check::plan)
}

pub(crate) fn rollout(args: RolloutArgs) -> Result<Answer> {
    let mut check = Check::new(files::read_state(&args.common.state)?, args.common)?;
    check.options.cluster = args.name.or(check.options.cluster);
    if check.args.state.is_empty() {
        check.read_cluster(Purpose::Machines)?;
    }
    check.answer("v1/rollout", capi_check::rollout)
}

pub(crate) fn validate(args: ManifestArgs) -> Result<Answer> {
    Check::of_manifests(args)?.answer("v1/validate", capi_check::validate)
}

pub(crate) fn render(args: ManifestArgs) -> Result<Answer> {
    Check::of_manifests(args)?.answer("v1/render", capi_check::render)
}

fn path_of(source: Source) -> Option<PathBuf> {
    match source {
        Source::Chart(chart) => chart.values.last().cloned().or(Some(chart.location)),
        other => other.path().map(PathBuf::from),
    }
}

impl Check {
    fn new(state: Manifests, mut args: CommonArgs) -> Result<Self> {
        // As in kubectl, an empty -n is none.
        args.namespace.take_if(|namespace| namespace.is_empty());
        let mut inputs = Inputs::at(args.at.unwrap_or_else(Timestamp::now));
        inputs.state = state;
        // `sources` names what it has not rendered.
        inputs.rendered = true;
        inputs.answers.consent = args.extensions.consent();
        let mut options = Options::default();
        options.capi_version = args.capi_version.clone();
        options.cluster = args.cluster.clone();
        options.selector = args.selector.clone();
        options.providers = std::mem::take(&mut args.providers);
        // As in kubectl, -A wins over -n.
        if args.all_namespaces {
            options.default_namespace = args.namespace.clone();
        } else {
            options.namespace = args.namespace.clone();
        }
        Ok(Self {
            inputs,
            options,
            remote: args.remote.open()?,
            session: None,
            args,
            is_live: false,
            making: Making::default(),
            read: Vec::new(),
        })
    }

    fn of_change(sides: Sides, state: Manifests, change: ChangeArgs, args: CommonArgs) -> Result<Self> {
        let mut check = Self::new(state, args)?;
        Sides {
            files: check.inputs.files,
            base: check.inputs.base,
            secrets: check.inputs.secrets,
            deliveries: check.options.deliveries,
            making: check.making,
            read: check.read,
        } = sides;
        check.args.output.inputs = change.sources.recipe(None).sources.into_iter().filter_map(path_of).collect();
        check.inputs.answers.consent.dry_runs = change.dry_run.is_some();
        check.options.applier = change.applier;
        check.options.server_side = change.server_side;
        check.options.field_manager = change.field_manager;
        check.options.force_conflicts = change.force_conflicts;
        Ok(check)
    }

    fn of_manifests(args: ManifestArgs) -> Result<Self> {
        let sides = args.change.sources.clone().recipe(args.common.namespace.as_deref()).read(Past::Nothing)?;
        let state = files::read_past(&args.common.state)?;
        let mut check = Self::of_change(sides, state, args.change, args.common)?;
        if args.live || check.inputs.answers.consent.dry_runs {
            check.read_cluster(Purpose::Admission)?;
        }
        Ok(check)
    }

    /// Fills `inputs.state` from the management cluster, or leaves that to the remote server.
    fn read_cluster(&mut self, purpose: Purpose) -> Result<()> {
        if self.remote.is_some() {
            self.is_live = true;
            return Ok(());
        }
        let session = Session::open(&self.args.connection.access())?;
        let default_namespace = self.args.namespace.as_deref().unwrap_or(session.connection.namespace());
        let (files, deleted) = (&self.inputs.files, &self.inputs.leaving());
        let namespaces = if self.args.all_namespaces {
            Namespaces::All
        } else if self.args.namespace.is_some() || (files.objects().is_empty() && deleted.objects().is_empty()) {
            self.options.namespace = Some(default_namespace.into());
            Namespaces::Only(default_namespace)
        } else {
            Namespaces::Affected
        };
        self.options.default_namespace = Some(default_namespace.into());
        let scope = Scope { namespaces, default_namespace, files, deleted, purpose };
        self.inputs.state = session.wait(read_state(&session.connection, scope))?;
        session.wait(read_for_plan(&session.connection, &mut self.inputs, &mut self.options))?;
        self.session = Some(session);
        Ok(())
    }

    fn answer(mut self, route: &str, question: Question) -> Result<Answer> {
        let mut report = match &self.remote {
            None => {
                let CommonArgs { extensions, connection, .. } = &self.args;
                let asker = Asker { extensions, connection, session: self.session.as_ref() };
                asker.run(&mut self.inputs, |inputs| question(inputs, &self.options), |_, _| {})?
            }
            Some(remote) => {
                ensure!(
                    self.inputs.answers.consent == Consent::default(),
                    "--remote cannot be used with --call-extensions or --extension\n\
                     Only its operator decides what a server asks."
                );
                let mut request = CheckRequest::default();
                request.live = self.is_live;
                request.all_namespaces = self.args.all_namespaces;
                request.options = self.options.clone();
                remote.check(route, &self.inputs, request)?
            }
        };
        self.making.add_to(&mut report);
        // Freeing a fleet's objects one by one would delay the report, and the next target needs their memory.
        rayon::spawn(move || drop(self.inputs));
        self.args.output.verbose |= self.options.cluster.is_some();
        Ok(Answer { report, output: self.args.output, read: self.read })
    }
}
