//! Each table row edits a valid object, and lists the findings that follow.

mod class;
mod cluster;
mod control_plane;
mod machine;
mod workers;

use serde_json::Value;

use super::Context;
use crate::base::json::Json;
use crate::base::release::Release;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::testing::yaml;

const CLASS: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, namespace: retail}
spec:
  infrastructure: {templateRef: {apiVersion: infra.example/v1, kind: SiteTemplate, name: site}}
  controlPlane:
    templateRef: {apiVersion: control.example/v1, kind: PlaneTemplate, name: plane}
    machineInfrastructure: {templateRef: {apiVersion: infra.example/v1, kind: HostTemplate, name: host}}
  workers:
    machineDeployments:
    - class: general
      bootstrap: {templateRef: {apiVersion: boot.example/v1, kind: BootTemplate, name: boot}}
      infrastructure: {templateRef: {apiVersion: infra.example/v1, kind: HostTemplate, name: host}}
  variables:
  - {name: region, required: false, schema: {openAPIV3Schema: {type: string, default: eu}}}
";

const CLUSTER: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    classRef: {name: standard}
    version: v1.31.4
    workers: {machineDeployments: [{name: web, class: general, replicas: 2}]}
";

/// `edits` are `path = YAML` joined by `;`, with `/` between the steps and `~` for a `/` within one.
/// A path starts at the spec, unless it starts with `/`. Null removes a field.
fn edited(object: &str, edits: &str) -> Value {
    let mut object = yaml(object);
    for edit in edits.split(';').filter(|edit| !edit.is_empty()) {
        let (path, value) = edit.split_once(" = ").unwrap_or_else(|| panic!("{edit} is no edit"));
        let path = path.trim().strip_prefix('/').map_or(format!("spec/{}", path.trim()), String::from);
        let slot = path.split('/').fold(&mut object, |parent, step| match step.parse::<usize>() {
            Ok(index) => &mut parent[index],
            Err(_) => &mut parent[step.replace('~', "/")],
        });
        *slot = yaml(value);
    }
    object.drop_nulls();
    object
}

/// A management cluster whose objects are in the API version that its release stores.
struct Site {
    release: Release,
    stored: Vec<Value>,
    pending: Vec<Value>,
}

impl Site {
    fn new(release: &str) -> Self {
        Self { release: release.parse().unwrap(), stored: Vec::new(), pending: Vec::new() }
    }

    fn storing(mut self, object: Value) -> Self {
        self.stored.push(self.converted(object));
        self
    }

    fn converted(&self, object: Value) -> Value {
        convert::to(object, ApiVersion::stored_by(self.release), &Crds::default())
    }

    fn submit(&self, object: Value, old: Option<Value>) -> (Value, Vec<FieldError>) {
        let [state, pending] =
            [&self.stored, &self.pending].map(|objects| State::new(objects.iter().map(|it| Object::derive(it, None))));
        let installation = Installation::detect(&state, &pending, Some(self.release));
        let context = Context::new(&installation, &state, &pending);
        let mut old = old.map(|old| self.converted(old));
        old.iter_mut().for_each(|old| drop(context.mutate(old, None)));
        let mut object = self.converted(object);
        let mut issues = context.mutate(&mut object, old.as_ref());
        issues.extend(context.validate(&object, old.as_ref()));
        (object, issues)
    }

    fn create(&self, object: Value) -> String {
        summary(&self.submit(object, None).1)
    }

    fn update(&self, old: Value, new: Value) -> String {
        summary(&self.submit(new, Some(old)).1)
    }
}

/// Each issue as its code and the last step of its path.
fn summary(issues: &[FieldError]) -> String {
    let line = |issue: &FieldError| {
        let last: capi_check_schema::path::FieldPath = issue.path.steps().last().cloned().into_iter().collect();
        format!("{} {last}", issue.code.name)
    };
    issues.iter().map(line).collect::<Vec<_>>().join("; ")
}

/// Rows are `releases | cells... | expected`. All the rows that differ are reported together.
fn table(rows: &str, run: impl Fn(Site, &[&str]) -> String) {
    let mut differences = Vec::new();
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let [releases, inputs @ .., expected] = cells.as_slice() else { panic!("{row} is no row") };
        for release in releases.split(' ') {
            let found = run(Site::new(release), inputs);
            if found != expected.trim_start_matches("admitted") {
                differences.push(format!("{row}\n    {release} gives: {found}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Rows are `releases | edits | expected`.
fn creations(object: &str, rows: &str) {
    table(rows, |site, cells| site.create(edited(object, cells[0])));
}

/// Rows are `releases | edits of the stored object | edits of the new one | expected`.
fn updates(object: &str, rows: &str) {
    table(rows, |site, cells| site.update(edited(object, cells[0]), edited(object, cells[1])));
}

/// The values at the given dotted paths of the spec, once the object has been defaulted.
fn defaulted(release: &str, object: Value, paths: &[&str]) -> Value {
    let (object, issues) = Site::new(release).submit(object, None);
    assert_eq!(summary(&issues), "");
    paths.iter().map(|path| object["spec"].at(path).clone()).collect()
}
