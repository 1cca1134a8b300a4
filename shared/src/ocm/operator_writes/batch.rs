//! The manifests of one `apply` or `cleanup` as tasks, in order, and what their steps do to the inventory.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::kinds::{API_SERVICE, ENDPOINTS, Handled, Rule};
use super::task::{Step, Task};
use super::wanted::Additions;
use super::{guards, strict};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Object, first_namespace};
use crate::load::request::Inputs;
use crate::load::sops;
use crate::ocm::inventory::{Generation, Inventory, generations_of};
use crate::ocm::release::Version;
use crate::ocm::request::{ApplyOptions, Verb};
use crate::ocm::types::{Address, CLUSTER_MANAGER, CRD, DEPLOYMENT, KLUSTERLET, NAMESPACE};
use crate::report::codes::apply::DUPLICATE_OBJECT;
use crate::report::codes::input::{ENCRYPTED_OBJECT, UNSUPPORTED_RELEASE};
use crate::report::codes::ocm::{NOT_IN_INVENTORY, UNHANDLED_KIND};
use crate::report::{Advice, Command, Finding, OperationAction, Report};

const MAX_OBJECTS: usize = 10_000;

pub(in crate::ocm) struct Batch {
    tasks: Vec<Task>,
    inventory: Option<Inventory>,
    /// Holds the manifests that gave no task.
    report: Report,
}

impl Batch {
    /// `stored_owner` gives the stored version of the owner, whose status has the generations.
    pub fn new(
        verb: Verb,
        inputs: &Inputs,
        options: &ApplyOptions,
        stored_owner: impl FnOnce(&Address) -> Option<Value>,
    ) -> Result<Self, Error> {
        match verb {
            Verb::Apply => Self::to_apply(inputs, options, &generations(options, stored_owner)?),
            Verb::Cleanup => Self::to_clean_up(inputs, options),
        }
    }

    fn to_apply(inputs: &Inputs, options: &ApplyOptions, generations: &[Generation]) -> Result<Self, Error> {
        let additions = Additions { labels: &options.labels, owner: options.owner.as_ref() };
        let mut batch = Self::of_manifests(Command::OcmApply, inputs, options, |task, manifest, handled| {
            let Some(rule) = handled.rule else { return Err(unhandled(manifest, "apply")) };
            if sops::is_in(manifest) {
                let message = format!("{} is encrypted: decrypt it first", task.address);
                return Ok(vec![FieldError::new(&ENCRYPTED_OBJECT, FieldPath::root(), message)]);
            }
            let refusals = strict::issues(&manifest.parse());
            if !refusals.is_empty() {
                return Ok(refusals);
            }
            let (object, mut issues) = additions.to(manifest.parse_intent(), &task.address, rule)?;
            task.wanted = Some((object, rule));
            if rule == Rule::Deployment {
                let related = task.address.related();
                task.generations = generations.iter().filter(|it| it.object == related).cloned().collect();
            }
            if options.inventory.is_some() && !task.is_recorded {
                let message = format!("{} is not recorded in the inventory", task.address);
                issues.push(FieldError::new(&NOT_IN_INVENTORY, FieldPath::of("kind"), message));
            }
            Ok(issues)
        })?;
        batch.put_in_order();
        Ok(batch)
    }

    fn to_clean_up(inputs: &Inputs, options: &ApplyOptions) -> Result<Self, Error> {
        let listed: Option<HashSet<_>> = options.inventory.as_ref().map(|it| it.related_resources.iter().collect());
        let mut batch = Self::of_manifests(Command::OcmCleanup, inputs, options, |task, manifest, handled| {
            if !handled.is_cleaned_up {
                return Err(unhandled(manifest, "clean up"));
            }
            task.is_missing_from_inventory = listed.as_ref().is_some_and(|it| !it.contains(&task.address.related()));
            Ok(strict::naming_issues(&manifest.parse_intent()))
        })?;
        // A Service takes its Endpoints with it, and a Namespace everything. In this order each goes by its own call.
        batch.tasks.sort_by_key(|task| (task.address.of == NAMESPACE, task.address.of != ENDPOINTS));
        Ok(batch)
    }

    /// `complete` fills in a task, and gives the issues with it. An error among them refuses it.
    fn of_manifests(
        command: Command,
        inputs: &Inputs,
        options: &ApplyOptions,
        complete: impl Fn(&mut Task, &Object, Handled) -> Result<Vec<FieldError>, FieldError>,
    ) -> Result<Self, Error> {
        if inputs.files.objects().is_empty() && inputs.files.faults().is_empty() {
            return Err(Error::BadInput("the files hold no Kubernetes object".into()));
        }
        if inputs.files.objects().len() > MAX_OBJECTS {
            return Err(Error::BadInput(format!("the files hold more than the limit of {MAX_OBJECTS} objects")));
        }
        if inputs.base.is_some() {
            return Err(Error::BadOption("of the ocm commands only check takes a base".into()));
        }
        options.inventory.as_ref().map(Inventory::check_format).transpose()?;
        let version = Version::chosen(options.ocm_version.as_deref())?.unwrap_or_else(Version::newest);
        let mut report = Report::new(command);
        report.findings.extend(version.caveat().map(|caveat| Finding::new(&UNSUPPORTED_RELEASE, caveat)));
        report.ocm_version = Some(version.name.clone());
        let mut tasks: Vec<Task> = Vec::new();
        let mut positions = BTreeMap::new();
        for manifest in inputs.files.objects() {
            let (mut task, handled) = match task_for(manifest, options, &version) {
                Ok(found) => found,
                Err(issue) => {
                    add(&mut report, Step::failed(manifest.reference(), issue.on(manifest)));
                    continue;
                }
            };
            let mut issues = complete(&mut task, manifest, handled).unwrap_or_else(|refusal| vec![refusal]);
            // It reads as empty, and must not be taken for an object with no content.
            if manifest.fault().is_some() {
                continue;
            }
            if !issues.iter().any(FieldError::is_error) {
                issues.extend(guards::outside(&task, options.namespace.as_deref().unwrap_or_default()));
            }
            // Objects without a name are not copies of each other.
            let first = positions.get(&task.address).filter(|_| task.address.is_one_object()).copied();
            if task.wanted.is_some() && first.is_some_and(|first: usize| tasks[first].wanted != task.wanted) {
                let message = format!("{} is given twice, with different content", task.address);
                issues.push(FieldError::new(&DUPLICATE_OBJECT, FieldPath::of("metadata.name"), message));
            }
            if issues.iter().any(FieldError::is_error) {
                add(&mut report, task.refuse(issues));
                continue;
            }
            report.findings.extend(issues.into_iter().map(|issue| task.finding(issue)));
            if first.is_none() {
                positions.insert(task.address.clone(), tasks.len());
                tasks.push(task);
            }
        }
        Ok(Self { tasks, inventory: options.inventory.clone(), report })
    }

    /// Webhook configurations and Endpoints go first. Nothing goes before its Namespace, though: the operator gets
    /// there by failing and trying again.
    fn put_in_order(&mut self) {
        self.tasks
            .sort_by_key(|task| !(task.address.of == ENDPOINTS || matches!(task.wanted, Some((_, Rule::Webhooks)))));
        let namespaces = self.tasks.iter().enumerate().filter(|(_, task)| task.address.of == NAMESPACE);
        let namespaces: HashMap<_, _> =
            namespaces.map(|(position, task)| (task.address.name.clone(), position)).collect();
        let mut tasks: Vec<_> = self.tasks.drain(..).enumerate().collect();
        tasks.sort_by_key(|(position, task)| match namespaces.get(&task.address.namespace) {
            Some(namespace) if namespace > position => (*namespace, true),
            _ => (*position, false),
        });
        self.tasks = tasks.into_iter().map(|(_, task)| task).collect();
    }

    pub fn makes_namespace(&self, name: &str) -> bool {
        self.tasks.iter().any(|task| task.address.of == NAMESPACE && task.address.name == name)
    }

    /// The inventory with all that the batch may create, and nothing taken out yet.
    pub fn inventory_ahead(&self) -> Option<Inventory> {
        let mut inventory = self.inventory.clone()?;
        let stored = self.tasks.iter().filter(|task| task.wanted.is_some() && task.is_recorded);
        stored.filter(|task| task.address.is_one_object()).for_each(|task| inventory.add(&task.address));
        Some(inventory)
    }

    /// Takes each task's step. One failure does not stop the others.
    pub fn run(&self, mut perform: impl FnMut(&Task) -> Step) -> (Report, Option<Inventory>) {
        let (mut report, mut inventory) = (self.report.clone(), self.inventory.clone());
        for task in &self.tasks {
            let step = perform(task);
            if task.is_recorded
                && let Some(inventory) = &mut inventory
            {
                record(inventory, task, &step);
            }
            add(&mut report, step);
        }
        report.inventory = inventory.as_ref().map(|inventory| inventory.related_resources.clone());
        (report, inventory)
    }
}

/// Those that the inventory and the owner record.
fn generations(
    options: &ApplyOptions,
    stored_owner: impl FnOnce(&Address) -> Option<Value>,
) -> Result<Vec<Generation>, Error> {
    let mut generations = options.inventory.as_ref().map(|it| it.generations.clone()).unwrap_or_default();
    if let Some(owner) = &options.owner {
        let of = [KLUSTERLET, CLUSTER_MANAGER].into_iter().find(|of| owner["kind"] == of.kind);
        let of = of.ok_or_else(|| Error::BadOption("the owner must be a Klusterlet or a ClusterManager".into()))?;
        if let Some(issue) = strict::placement_issue(owner) {
            return Err(Error::BadOption(format!("the owner cannot be used: {}", issue.message)));
        }
        let stored = stored_owner(&of.at("", owner.str_at("metadata.name")));
        generations.extend(stored.iter().chain([owner]).flat_map(generations_of));
    }
    Ok(generations)
}

fn task_for(manifest: &Arc<Object>, options: &ApplyOptions, version: &Version) -> Result<(Task, Handled), FieldError> {
    let handled = Handled::find(manifest.api_version(), manifest.kind(), version.rules);
    let handled = handled.ok_or_else(|| unhandled(manifest, "handle"))?;
    if options.no_crds && [CRD, API_SERVICE].contains(&handled.of) {
        let message = format!("{} {} is refused, {}", manifest.kind(), manifest.name(), Advice::NoCrds);
        return Err(FieldError::new(&UNHANDLED_KIND, FieldPath::of("kind"), message));
    }
    let namespace = first_namespace([
        Some(manifest.namespace()),
        options.namespace.as_deref(),
        options.default_namespace.as_deref(),
    ]);
    let task = Task::new(handled.of.at(namespace, manifest.name()), Some(manifest.clone()));
    Ok((Task { is_recorded: handled.is_recorded(), ..task }, handled))
}

fn unhandled(manifest: &Object, verb: &str) -> FieldError {
    let message = format!("the operator does not {verb} the kind {} of {}", manifest.kind(), manifest.api_version());
    FieldError::new(&UNHANDLED_KIND, FieldPath::of("kind"), message)
}

/// An object that may exist is never left out.
fn record(inventory: &mut Inventory, task: &Task, step: &Step) {
    let has_failed = step.operation.action == OperationAction::Failed;
    match task.wanted {
        Some(_) if !has_failed || step.is_uncertain => inventory.add(&task.address),
        None if !has_failed => inventory.remove(&task.address),
        _ => {}
    }
    if let Some(generation) = step.generation.filter(|_| task.address.of == DEPLOYMENT && task.wanted.is_some()) {
        inventory.set_generation(task.address.related(), generation);
    }
}

pub(in crate::ocm) fn add(report: &mut Report, step: Step) {
    // This keeps the error from being silenced.
    report.admitted &= step.operation.action != OperationAction::Failed;
    report.operations.push(step.operation);
    report.findings.extend(step.findings);
}
