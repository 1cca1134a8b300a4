mod batch;
mod client_side;
mod schemas;
mod server_side;
mod without_crds;

use std::sync::Arc;

use serde_json::{Value, json};

use super::batch::Applied;
use super::{Mode, all};
use crate::load::api::crds::Crds;
use crate::load::installation::Installation;
use crate::load::manifest::{Manifests, Object};
use crate::load::state::State;
use crate::report::Severity;
use crate::testing::yaml;

const SERVER_SIDE: Mode =
    Mode::ServerSide { manager: "kubectl", force: false, previous: None, takeover: super::Takeover::Kubectl };

/// A provider's kind with every sort of list and map.
const WIDGET_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.infrastructure.cluster.x-k8s.io}
spec:
  names: {kind: Widget}
  versions:
  - {name: v0, served: false}
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, maximum: 9}
              zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
              disk: {type: object, properties: {size: {type: integer}, kind: {type: string, default: ssd}}}
              tags: {type: object, additionalProperties: {type: string}}
              selector: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}
              commands: {type: array, items: {type: string}}
              groups: {type: array, items: {type: string}, x-kubernetes-list-type: set}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, properties: {name: {type: string}, port: {type: integer}}}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
";

fn read(text: &str) -> Vec<Arc<Object>> {
    let manifests = Manifests::read("test.yaml", text.into());
    assert_eq!(manifests.faults(), []);
    manifests.objects().to_vec()
}

fn widget(spec: &str) -> Value {
    let metadata = json!({"name": "a", "namespace": "ns"});
    json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1", "kind": "Widget", "metadata": metadata, "spec": yaml(spec)})
}

/// A management cluster that manifests are applied to, one after another.
struct Store {
    state: State,
    installation: Installation,
}

impl Store {
    fn new(release: &str, objects: &str) -> Self {
        let state = State::new(read(objects));
        Self { installation: Installation::detect(&state, &state, release.parse().ok()), state }
    }

    fn with_widgets(widgets: &[Value]) -> Self {
        let documents: Vec<_> = widgets.iter().map(|widget| format!("---\n{widget}\n")).collect();
        Self::new("v1.13", &format!("{WIDGET_CRD}{}", documents.concat()))
    }

    fn apply(&mut self, manifests: &(impl ToString + ?Sized), mode: Mode) -> Applied {
        let files = read(&manifests.to_string());
        let applied = all(&files, &self.state, &self.installation, &Crds::new(&self.state), &mode);
        self.state = applied.after.clone();
        applied
    }
}

impl Applied {
    /// The spec that the first write stored.
    fn spec(&self) -> Value {
        self.writes[0].after.as_ref().unwrap_or_else(|| panic!("refused: {}", self.complaints())).spec()
    }

    /// Errors and warnings, each as `code@path`.
    fn complaints(&self) -> String {
        let findings = self.findings.iter().filter(|finding| finding.severity != Severity::Note);
        let lines = findings.map(|it| format!("{}@{}", it.code, it.path.as_deref().unwrap_or_default()));
        lines.collect::<Vec<_>>().join(" ")
    }
}
