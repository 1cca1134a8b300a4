//! Whether each part of a patch's selector finds a template in the class.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::{closest, is_qualified_name};

use crate::admit::webhooks::rules::some_of;
use crate::load::field_error::FieldError;
use crate::load::model::{Class, Selector, TemplateRef, WorkerKind};
use crate::report::codes::admission::INVALID_PATCH_SELECTOR;

pub(super) fn faults(selector: &Selector, path: &FieldPath, class: &Class) -> Vec<FieldError> {
    let targets = path.field("matchResources");
    let names_workers = WorkerKind::ALL.iter().any(|kind| !selector.worker_classes(*kind).is_empty());
    if !selector.infrastructure_cluster && !selector.control_plane && !names_workers {
        let issue = FieldError::new(&INVALID_PATCH_SELECTOR, targets, "the selector selects nothing");
        return vec![issue.help("set infrastructureCluster or controlPlane to true, or name worker classes")];
    }
    let mut issues = Vec::new();
    if selector.infrastructure_cluster {
        issues.extend(mismatch(selector, targets.field("infrastructureCluster"), &[&class.infrastructure.template]));
    }
    if selector.control_plane {
        let control_plane = &class.control_plane;
        let templates: Vec<_> =
            [&control_plane.template].into_iter().chain(&control_plane.machine_infrastructure).collect();
        issues.extend(mismatch(selector, targets.field("controlPlane"), &templates));
    }
    for (kind, field) in WorkerKind::ALL.into_iter().zip(["machineDeploymentClass.names", "machinePoolClass.names"]) {
        for (index, pattern) in selector.worker_classes(kind).iter().enumerate() {
            issues.extend(worker_fault(selector, targets.fields(field).index(index), class, kind, pattern));
        }
    }
    issues
}

fn worker_fault(
    selector: &Selector,
    path: FieldPath,
    class: &Class,
    kind: WorkerKind,
    pattern: &str,
) -> Option<FieldError> {
    if pattern.contains('*') {
        let fixed_part = pattern.strip_prefix('*').or(pattern.strip_suffix('*')).unwrap_or(pattern);
        if fixed_part.contains('*') || !is_qualified_name(&pattern.replace('*', "a")) {
            let issue =
                FieldError::new(&INVALID_PATCH_SELECTOR, path, format!("{pattern:?} is not a pattern of names"));
            return Some(issue.help("use one `*`, at the start or the end of a name"));
        }
    }
    let workers = class.workers(kind);
    let named = workers.iter().filter(|worker| Selector::name_matches(pattern, &worker.name));
    let templates: Vec<_> = named.flat_map(|worker| [&worker.bootstrap, &worker.infrastructure]).collect();
    if templates.is_empty() {
        let message = format!("no {} class is called {pattern:?}", kind.kind().name);
        let issue = FieldError::new(&INVALID_PATCH_SELECTOR, path, message)
            .help("name a class from spec.workers, or remove this");
        return Some(issue.did_you_mean(closest(pattern, workers.iter().map(|worker| worker.name.as_str()))));
    }
    mismatch(selector, path, &templates)
}

/// `templates` are those of the role at `path`.
fn mismatch(selector: &Selector, path: FieldPath, templates: &[&TemplateRef]) -> Option<FieldError> {
    let Selector { api_version, kind, .. } = selector;
    if templates.iter().any(|template| template.api_version == *api_version && template.kind == *kind) {
        return None;
    }
    let mut kinds: Vec<_> = templates.iter().map(|template| template.kind.as_str()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let help = match templates.iter().find(|template| template.kind == *kind) {
        Some(template) => format!("the class refers to it as {}: use that apiVersion", template.api_version),
        None => format!("the class has {} there", some_of(&kinds)),
    };
    Some(FieldError::new(&INVALID_PATCH_SELECTOR, path, format!("this selects no {kind} of {api_version}")).help(help))
}
