//! The parts of a class that read variables: each `enabledIf`, and each operation.

use std::collections::BTreeSet;

use capi_check_go::template::Template;
use capi_check_go::template::outline::{Handling, Key, Outline, Use};
use capi_check_schema::path::{FieldPath, Step};

use crate::load::model::{Class, Definition, Operation, Patch, Target, TemplateRef, WorkerKind};
use crate::topology::blueprint::Blueprint;

pub(super) struct Reader<'a> {
    pub patch: &'a Patch,
    /// `None` for the patch's `enabledIf`.
    pub operation: Option<(&'a Definition, &'a Operation)>,
    /// Where its template or variable is in the class.
    pub place: FieldPath,
    pub template: Option<&'a Template>,
    pub outline: Outline,
    /// The positions of the groups that it is run for.
    pub groups: Vec<usize>,
}

/// Positions among the groups. The infrastructure cluster comes first.
pub(super) const CONTROL_PLANE: usize = 1;
pub(super) const FIRST_WORKER: usize = 2;

/// Each group of a generated Cluster with its templates, in the order of the topology.
pub(super) fn groups_of(class: &Class) -> Vec<(Target<'_>, Vec<&TemplateRef>)> {
    let plane = &class.control_plane;
    let mut groups = vec![
        (Target::InfrastructureCluster, vec![&class.infrastructure.template]),
        (Target::ControlPlane, [&plane.template].into_iter().chain(&plane.machine_infrastructure).collect()),
    ];
    for kind in WorkerKind::ALL {
        let workers = class.workers(kind).iter();
        groups.extend(workers.map(|it| (Target::worker(kind, &it.name), vec![&it.bootstrap, &it.infrastructure])));
    }
    groups
}

/// In the order in which they run.
pub(super) fn of(blueprint: &Blueprint) -> Vec<Reader<'_>> {
    let groups = groups_of(blueprint.class());
    let selected_by = |definitions: &[Definition]| {
        let selects = |at: &usize| {
            let (target, templates) = &groups[*at];
            let matches =
                |it: &Definition| templates.iter().any(|t| it.selector.matches(&t.api_version, &t.kind, *target));
            definitions.iter().any(matches)
        };
        (0..groups.len()).filter(selects).collect::<Vec<_>>()
    };
    let parsed = |text: &str| blueprint.go_template(text).as_ref().ok();
    let unparsed = || Outline { is_partial: true, ..Outline::default() };
    let mut readers = Vec::new();
    for patch in blueprint.class().patches.iter().filter(|patch| patch.external.is_none()) {
        if let Some(text) = patch.enabled_if.as_deref().filter(|text| !text.is_empty()) {
            let (place, template) = (patch.path.field("enabledIf"), parsed(text));
            let mut outline = template.map_or_else(unparsed, Template::outline);
            // A text that it prints turns the patch on if it is this word.
            for at in outline.prints.values().flatten() {
                let used = &mut outline.uses[*at];
                if used.constants.is_empty() {
                    used.constants.push("true".into());
                }
            }
            let groups = selected_by(&patch.definitions);
            readers.push(Reader { patch, operation: None, place, template, outline, groups });
        }
        for definition in &patch.definitions {
            let groups = selected_by(std::slice::from_ref(definition));
            for operation in &definition.json_patches {
                let template = operation.template.as_deref().and_then(parsed);
                let (field, outline) = match (&operation.template, &operation.variable) {
                    (Some(_), _) => ("valueFrom.template", template.map_or_else(unparsed, Template::outline)),
                    (None, Some(path)) => {
                        ("valueFrom.variable", Outline { uses: vec![use_of(path)], ..Outline::default() })
                    }
                    (None, None) => ("value", Outline::default()),
                };
                let (place, operation) = (operation.path.fields(field), Some((definition, operation)));
                readers.push(Reader { patch, operation, place, template, outline, groups: groups.clone() });
            }
        }
    }
    readers
}

/// For a path such as `disks[1].size`.
fn use_of(path: &str) -> Use {
    let key = |part: &str| match part.strip_suffix(']').and_then(|index| index.parse().ok()) {
        Some(index) => Key::Index(index),
        None => Key::Field(part.into()),
    };
    let path = path.split(['.', '[']).map(key).collect();
    Use { path, line: 1, inside: None, handling: Handling::Plain, constants: Vec::new(), patterns: Vec::new() }
}

impl Reader<'_> {
    /// The names of those that it reads.
    pub fn variables(&self) -> BTreeSet<&str> {
        self.outline.uses.iter().filter_map(|used| used.path[0].name()).collect()
    }

    pub fn is_condition_of(&self, patch: &Patch) -> bool {
        self.operation.is_none() && self.patch.path == patch.path
    }

    /// Where its operation writes, with each step as a field.
    pub fn target(&self) -> Option<FieldPath> {
        let steps = self.operation?.1.pointer.split('/').skip(1);
        Some(steps.map(|step| Step::Field(step.replace("~1", "/").replace("~0", "~"))).collect())
    }

    /// Whether it is an operation that comes at or above the place of `other`, in a template that both patch.
    pub fn writes_above(&self, other: &Self) -> bool {
        let (Some((ours, operation)), Some((theirs, below))) = (self.operation, other.operation) else { return false };
        let rest = below.pointer.strip_prefix(&operation.pointer);
        rest.is_some_and(|rest| rest.starts_with('/') || (rest.is_empty() && !below.pointer.ends_with("/-")))
            && ours.selector.kind == theirs.selector.kind
            && self.groups.iter().any(|group| other.groups.contains(group))
    }
}
