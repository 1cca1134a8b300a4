//! Builds fleets for the tests of whole commands, and sums up their reports.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::json::Json;
use crate::base::labels::{CLONED_FROM_GROUP_KIND, CLONED_FROM_NAME, CLUSTER_NAME};
use crate::pipeline::render_unmasked;
use crate::report::{Action, Cause, Change, Report, Severity};
use crate::{Inputs, Manifests, Options};

pub const NOW: &str = "2030-06-01T00:00:00Z";
pub const CREATED: &str = "2030-01-01T00:00:00Z";

pub const WORKERS: &str = "spec.topology.workers.machineDeployments";

pub fn yaml(text: &str) -> Value {
    crate::load::manifest::parse_yaml(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// A Cluster without a class: three Machines of `plane`, and four of `web`.
pub fn plain() -> Objects {
    Objects::parse(include_str!("rollout/tests/plain.yaml"))
}

/// The example's class and one of its Clusters: three control-plane Machines, two of `web` and one of `batch`.
pub fn fleet() -> Objects {
    let files = [
        include_str!("../../examples/fleet/class.yaml"),
        include_str!("../../examples/fleet/templates.yaml"),
        include_str!("../../examples/fleet/clusters/shop.yaml"),
    ];
    let worker = |name, replicas| json!({"name": name, "class": "general", "replicas": replicas});
    Objects::parse(&files.join("---\n")).set("Cluster/", WORKERS, json!([worker("web", 2), worker("batch", 1)]))
}

#[derive(Clone, Debug, Default)]
pub struct Objects(pub Vec<Value>);

impl Objects {
    pub fn parse(yaml: &str) -> Self {
        let manifests = Manifests::read("fixture.yaml", yaml.into());
        assert_eq!(manifests.faults(), []);
        Self(manifests.objects().iter().map(|object| object.parse()).collect())
    }

    /// `which` is `Kind/name`, or the start of that.
    pub fn edit(&self, which: &str, edit: impl Fn(&mut Value)) -> Self {
        let mut edited = self.clone();
        let count = edited.0.iter_mut().filter(|object| is(object, which)).map(edit).count();
        assert!(count > 0, "there is no {which}");
        edited
    }

    /// A number in `path` is an index, and null removes.
    pub fn set(&self, which: &str, path: &str, value: Value) -> Self {
        self.edit(which, |object| {
            let step = |name: &str| {
                name.parse()
                    .map_or(capi_check_schema::path::Step::Field(name.into()), capi_check_schema::path::Step::Index)
            };
            let path: capi_check_schema::path::FieldPath = path.split('.').map(step).collect();
            path.put(object, Some(value.clone()).filter(|value| !value.is_null()));
        })
    }

    /// With AWS's kinds as those of Acme, a provider that has no table and so admits any edit.
    pub fn on_acme(&self) -> Self {
        Self(serde_json::from_str(&json!(self.0).to_string().replace("AWS", "Acme")).unwrap())
    }

    /// With a field of the class's AWSClusterTemplate set under a new name, since its provider refuses any edit.
    pub fn with_cluster_template(&self, field: &str, value: Value) -> Self {
        self.set("AWSClusterTemplate/", &format!("spec.template.spec.{field}"), value)
            .set("AWSClusterTemplate/", "metadata.name", json!("next"))
            .set("ClusterClass/", "spec.infrastructure.templateRef.name", json!("next"))
    }

    pub fn only(&self, which: &str) -> Self {
        Self(self.0.iter().filter(|object| is(object, which)).cloned().collect())
    }

    pub fn without(&self, which: &str) -> Self {
        Self(self.0.iter().filter(|object| !is(object, which)).cloned().collect())
    }

    pub fn and(&self, more: &Self) -> Self {
        Self([&self.0[..], &more.0].concat())
    }

    /// One file an object, named `Kind/name`.
    pub fn manifests(&self) -> Manifests {
        let file = |object: &Value| Manifests::read(&title(object), serde_json::to_vec_pretty(object).unwrap());
        self.0.iter().map(file).collect()
    }

    /// The state once these manifests of the v1beta2 API are applied and rolled out.
    pub fn running(&self) -> Self {
        let mut state = self.clone();
        for cluster in state.0.iter_mut().filter(|object| object.has("spec.topology")) {
            let report = run(render_unmasked, &Self(vec![cluster.clone()]), &self.without("Cluster/"), None, "v1.13");
            cluster.set_at("spec.topology.variables", json!(report.clusters[0].variables));
            cluster["status"] = json!({"conditions": [{"type": "TopologyReconciled", "status": "True"}]});
            for (role, field) in [("controlPlane", "controlPlaneRef"), ("infrastructureCluster", "infrastructureRef")] {
                cluster["spec"][field] = reference(&report.objects.iter().find(|it| it.role == role).unwrap().object);
            }
        }
        if self.0.iter().any(|object| object.has("spec.topology")) {
            let generated = run(render_unmasked, self, &Self::default(), None, "v1.13").objects;
            state.0.extend(generated.into_iter().map(|it| it.object));
        }
        for object in &mut state.0 {
            if self.0.iter().any(|manifest| title(manifest) == title(object)) {
                let applied = self.only(&title(object)).0[0].to_string();
                object["metadata"]["annotations"][crate::base::labels::LAST_APPLIED] = applied.into();
            }
        }
        let made: Vec<_> = state.0.iter().flat_map(made_by).collect();
        state.and(&Self(made))
    }
}

fn title(object: &Value) -> String {
    format!("{}/{}", object.str_at("kind"), object.str_at("metadata.name"))
}

fn is(object: &Value, which: &str) -> bool {
    title(object).starts_with(which)
}

fn reference(object: &Value) -> Value {
    let group = object.str_at("apiVersion").split('/').next();
    json!({"apiGroup": group, "kind": object["kind"], "name": object["metadata"]["name"]})
}

/// The Machines of an owner, with the objects that they were made from.
fn made_by(owner: &Value) -> Vec<Value> {
    let cluster = owner["metadata"]["labels"].get(CLUSTER_NAME).unwrap_or(&owner["spec"]["clusterName"]);
    let member = |api_version: &str, kind: &str, name: &str, parent: &Value, spec: Value| {
        let controller = json!({"kind": parent["kind"], "name": parent["metadata"]["name"], "controller": true});
        let metadata = json!({"name": name, "namespace": owner["metadata"]["namespace"], "creationTimestamp": CREATED,
            "labels": {CLUSTER_NAME: cluster}, "ownerReferences": [controller]});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    };
    let core = "cluster.x-k8s.io/v1beta2";
    let (name, spec) = (owner.str_at("metadata.name"), &owner["spec"]);
    let names = (0..spec["replicas"].as_u64().unwrap_or(1)).map(|index| format!("{name}-{index}"));
    let machine = |name: &str, parent: &Value, spec: Value| {
        let mut machine = member(core, "Machine", name, parent, spec);
        machine["status"] = json!({"nodeRef": {"name": name}});
        machine
    };
    match owner.str_at("kind") {
        "MachineDeployment" => {
            let set = member(core, "MachineSet", &format!("{name}-set"), owner, spec.clone());
            names.map(|name| machine(&name, &set, spec["template"]["spec"].clone())).chain([set.clone()]).collect()
        }
        "KubeadmControlPlane" => (names.flat_map(|name| {
            let mut joiner = spec["kubeadmConfigSpec"].clone();
            joiner.take_at("initConfiguration");
            joiner.set_if_absent("joinConfiguration.controlPlane", json!({}));
            joiner.set_at("clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode", true.into());
            let config = member("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfig", &name, &Value::Null, joiner);
            let mut host =
                member("infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachine", &name, &Value::Null, json!({}));
            let template = spec.at("machineTemplate.spec.infrastructureRef");
            let group_kind = format!("{}.{}", template.str_at("kind"), template.str_at("apiGroup"));
            host["metadata"]["annotations"] =
                json!({CLONED_FROM_NAME: template["name"], CLONED_FROM_GROUP_KIND: group_kind});
            let parts = json!({"clusterName": cluster, "version": spec["version"],
                "bootstrap": {"configRef": reference(&config)}, "infrastructureRef": reference(&host)});
            [machine(&name, owner, parts), config, host]
        }))
        .collect(),
        _ => Vec::new(),
    }
}

type Question = fn(&Inputs, &Options) -> Result<Report, crate::Error>;

pub fn run(question: Question, files: &Objects, state: &Objects, base: Option<&Objects>, release: &str) -> Report {
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.state, inputs.base) = (files.manifests(), state.manifests(), base.map(Objects::manifests));
    question(&inputs, &Options { capi_version: Some(release.into()), ..Options::default() }).unwrap()
}

pub fn between(base: &Objects, files: &Objects) -> Report {
    run(crate::plan, files, &Objects::default(), Some(base), "v1.13")
}

pub fn against(state: &Objects, files: &Objects) -> Report {
    run(crate::plan, files, state, None, "v1.13")
}

/// Everything but `keep`, by the owner's role or name: `controlPlane replace 3; web create 1`.
pub fn moves(report: &Report) -> String {
    let mut counts = BTreeMap::new();
    for owner in &report.owners {
        let name = owner.role.as_deref().and_then(|role| role.rsplit('/').next()).unwrap_or(&owner.name);
        let own = report.machines.iter().filter(|it| it.owner.name == owner.name && it.action != Action::Keep);
        for action in
            own.map(|it| format!("{:?}", it.action).to_lowercase()).chain((0..owner.create).map(|_| "create".into()))
        {
            *counts.entry((name, action)).or_insert(0) += 1;
        }
    }
    counts.iter().map(|((name, action), count)| format!("{name} {action} {count}")).collect::<Vec<_>>().join("; ")
}

/// The distinct codes of the errors and warnings.
pub fn complaints(report: &Report) -> Vec<&str> {
    let mut codes: Vec<_> =
        report.findings.iter().filter(|it| it.severity != Severity::Note).map(|it| &*it.code).collect();
    codes.dedup();
    codes
}

/// The distinct codes of the Machines' reasons.
pub fn reasons(report: &Report) -> Vec<&str> {
    let codes = report.machines.iter().flat_map(|machine| &machine.reasons).map(|reason| &*reason.code);
    codes.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub fn first_change(report: &Report) -> &Change {
    report.machines.iter().flat_map(|it| &it.reasons).flat_map(|it| &it.changes).next().expect("a reason has a change")
}

/// The file of a cause, and the text of its line.
pub fn line_of(cause: &Cause) -> (&str, &str) {
    let source = cause.source.as_ref().expect("the cause has a source");
    (&source.file, source.snippet.as_ref().map_or("", |it| it.text.trim().trim_end_matches(',')))
}
