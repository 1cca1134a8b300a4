mod editing;
mod patches;
mod properties;

use serde_json::Value;

use super::{SourceFile, rewrite};
use crate::load::state::State;
use crate::report::Finding;

/// The new text of one file, and its findings.
fn migrated(text: &str) -> (String, Vec<Finding>) {
    let sources = [SourceFile { name: "fleet.yaml".into(), bytes: text.into(), is_chart_template: false }];
    let file = rewrite(&sources, &State::new([])).files.remove(0);
    (file.new_text, file.findings)
}

/// A class whose control plane has this KubeadmConfigSpec, with these patches. Each is a condition and its operations,
/// whose paths start at that spec.
fn class(config: &Value, patches: &[(&str, Vec<Value>)]) -> String {
    let patch = |(index, (enabled_if, operations)): (usize, &(&str, Vec<Value>))| {
        let line = |operation: &Value| {
            let operation =
                operation.to_string().replace(r#""path":"@"#, r#""path":"/spec/template/spec/kubeadmConfigSpec/"#);
            format!("      - {operation}\n")
        };
        let condition = if enabled_if.is_empty() { String::new() } else { format!("    enabledIf: '{enabled_if}'\n") };
        format!(
            "  - name: p{index}\n{condition}    definitions:
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        kind: KubeadmControlPlaneTemplate
        matchResources: {{controlPlane: true}}
      jsonPatches:\n{}",
            operations.iter().map(line).collect::<String>()
        )
    };
    let patches: String = patches.iter().enumerate().map(patch).collect();
    include_str!("class.yaml").replace("  - PATCHES\n", &patches).replace("CONFIG", &config.to_string())
}
