//! The copy of a Secret that its source calls for.

use serde_json::{Value, json};

use super::batch::add;
use super::copies::{Home, Original, ReadSecret, Side, reversal};
use super::kinds::Rule;
use super::metadata;
use super::task::{Step, Task};
use super::update::TOKEN_TYPE;
use super::wanted::Additions;
use crate::base::json::Json;
use crate::load::secret::{encoded, has_key};
use crate::ocm::kubeconfig::about;
use crate::ocm::request::SyncOptions;
use crate::ocm::view::unreadable;
use crate::report::codes::ocm::UNUSABLE_SECRET;
use crate::report::{Command, Finding, OperationAction, Report};

/// With these a controller would treat the copy as a token of its own.
const TOKEN_ANNOTATIONS: [&str; 2] = ["kubernetes.io/service-account.name", "kubernetes.io/service-account.uid"];

/// In these, tools keep the whole manifest: its values in clear, and keys that have since been removed.
const MANIFEST_ANNOTATIONS: [&str; 4] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
    "objectset.rio.cattle.io/applied",
    "banzaicloud.com/last-applied",
];

/// What the source calls for, or why nothing can be done.
pub(in crate::ocm) struct SecretSync<'a> {
    options: &'a SyncOptions,
    task: Result<Task, Box<Finding>>,
}

impl<'a> SecretSync<'a> {
    pub fn new(options: &'a SyncOptions, home: Home, read: ReadSecret) -> Self {
        Self { options, task: task(options, home, read) }
    }

    /// `perform` takes the step on the target's cluster.
    pub fn run(&self, perform: impl FnOnce(&Task) -> Step) -> Report {
        let mut step = match &self.task {
            Ok(task) => perform(task),
            Err(finding) => Step::failed(self.options.target.address().reference(), Finding::clone(finding)),
        };
        let is_gone = matches!(step.operation.action, OperationAction::Delete | OperationAction::Absent);
        if is_gone && step.operation.reason.is_none() {
            step.operation.changed = true;
            step = step.because(Some(&format!("its source, {}, does not exist", self.options.source.address())));
        }
        let mut report = Report::new(Command::OcmSyncSecret);
        add(&mut report, step);
        report
    }
}

fn task(options: &SyncOptions, home: Home, read: ReadSecret) -> Result<Task, Box<Finding>> {
    let (from, task) = (options.source.address(), Task::new(options.target.address(), None));
    let source = match read(Side::Source, &from).map_err(|cause| unreadable(&from, &cause))? {
        Some(object) if object.fault().is_some() => return Err(unreadable(&from, "it is nested too deeply").into()),
        Some(object) => object.parse(),
        None => return Ok(Task { original: Some(Original::new(&from, home, None)), ..task }),
    };
    if let Some(refusal) = reversal(&from, &task.address, home, &source, read) {
        return Err(task.finding(refusal).into());
    }
    let mut copy = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": task.address.name, "annotations": source["metadata"]["annotations"]},
        "type": source["type"],
        "data": encoded(&source),
    });
    if source["type"] == TOKEN_TYPE {
        if !has_key(&source, "token") {
            return Err(about(&from, &UNUSABLE_SECRET, "has no token yet").into());
        }
        copy.set_at("type", "Opaque".into());
        if let Some(annotations) = copy.at_mut("metadata.annotations").and_then(Value::as_object_mut) {
            annotations.retain(|key, _| !TOKEN_ANNOTATIONS.contains(&key.as_str()));
        }
    }
    for annotation in MANIFEST_ANNOTATIONS {
        metadata::remove(&mut copy, "annotations", annotation);
    }
    let original = Original::new(&from, home, Some(&source));
    original.mark(&mut copy);
    let additions = Additions { labels: &options.labels, owner: None };
    let (copy, _) = additions.to(copy, &task.address, Rule::Secret).map_err(|issue| task.finding(issue))?;
    Ok(Task { wanted: Some((copy, Rule::Secret)), original: Some(original), ..task })
}
