//! What a HelmRelease does to its chart's output, done with Kustomize.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::sources::follow::copy::Workspace;
use crate::sources::kustomize;

const RESOURCES: &str = "helm-output.yaml";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PostRendering {
    post_renderers: Vec<PostRenderer>,
    common_metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct PostRenderer {
    kustomize: Option<Edits>,
}

/// Named as in a kustomization.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Edits {
    patches: Vec<Value>,
    images: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

impl PostRendering {
    pub fn is_empty(&self) -> bool {
        self.post_renderers.is_empty() && self.common_metadata.is_none()
    }

    /// Each post-renderer has its own run, and the metadata comes last.
    pub fn apply(&self, mut manifests: Vec<u8>, workspace: &Workspace) -> Result<Vec<u8>> {
        let edits = self.post_renderers.iter().filter_map(|it| it.kustomize.as_ref()).map(|edits| json!(edits));
        for mut kustomization in edits.chain(self.common_metadata.iter().map(Metadata::kustomization)) {
            kustomization["resources"] = json!([RESOURCES]);
            workspace.add(&format!("post/{RESOURCES}"), manifests)?;
            let file = workspace.add("post/kustomization.yaml", kustomization.to_string())?;
            manifests = workspace.run(&mut kustomize::command(&file.with_file_name(""))?)?;
        }
        Ok(manifests)
    }
}

impl Metadata {
    /// Kustomize's own fields for this would reach selectors and templates too.
    fn kustomization(&self) -> Value {
        let transformer = |kind: &str, field: &str, pairs: &BTreeMap<String, String>| {
            let places = json!([{"path": format!("metadata/{field}"), "create": true}]);
            json!({"apiVersion": "builtin", "kind": kind, "metadata": {"name": field}, field: pairs, "fieldSpecs": places})
                .to_string()
        };
        json!({"transformers": [
            transformer("LabelTransformer", "labels", &self.labels),
            transformer("AnnotationsTransformer", "annotations", &self.annotations),
        ]})
    }
}
