//! The same comparison for real Helm 3 and Helm 4, and for the requests that Flux's controller sends.

use std::fs;
use std::process::Command;

use capi_check_tests::{Outcome, User, tool};

use super::*;

const FEW: usize = 12;
const FLUX_MANAGER: &str = "kustomize-controller";
const PLAN: [&str; 7] = ["plan", "--capi-version", "v1.13", "-n", "lab", "-o", "json"];
const CHART: [&str; 4] = ["--chart", "chart", "--release-name", "fleet"];

/// A chart in a git repository, whose last commit is what was released.
struct Release {
    server: ApiServer,
    admin: User,
    home: tempfile::TempDir,
}

impl Release {
    fn install(helm: &str, manifests: &[Value]) -> Self {
        let server = ApiServer::start();
        server.load(crds().chain([json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab"}})]));
        let release = Self { admin: server.admin(), server, home: tempfile::tempdir().unwrap() };
        fs::create_dir_all(release.top().join("chart/templates")).unwrap();
        fs::write(release.top().join("chart/Chart.yaml"), "apiVersion: v2\nname: fleet\nversion: 1.0.0\n").unwrap();
        std::os::unix::fs::symlink(tool(helm), release.home.path().join("helm")).unwrap();
        release.git(&["init", "-q"]);
        release.write(manifests);
        release.upgrade().exits(0);
        add_machines(&release.server);
        release
    }

    fn top(&self) -> std::path::PathBuf {
        self.home.path().join("repository")
    }

    fn run(&self, command: &mut Command) -> Outcome {
        let home = self.home.path();
        command.env("PATH", format!("{}:{}", home.display(), std::env::var("PATH").unwrap())).env("HOME", home);
        command.env("KUBECONFIG", &self.admin.kubeconfig).current_dir(self.top()).run()
    }

    fn git(&self, args: &[&str]) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        self.run(Command::new("git").args(identity).args(args)).exits(0);
    }

    fn write(&self, manifests: &[Value]) {
        let text: String = manifests.iter().map(|manifest| format!("---\n{manifest:#}\n")).collect();
        fs::write(self.top().join("chart/templates/all.yaml"), text).unwrap();
    }

    fn plan(&self, more: &[&str]) -> Value {
        self.run(capi_check_tests::plugin().args(PLAN).args(CHART).args(more)).json()
    }

    fn upgrade(&self) -> Outcome {
        self.git(&["add", "."]);
        self.git(&["commit", "-qm", "release", "--allow-empty"]);
        // Its field manager is the name that it is run by.
        self.run(Command::new(self.home.path().join("helm")).args([
            "upgrade",
            "--install",
            "-n",
            "lab",
            "fleet",
            "chart",
        ]))
    }
}

/// One for each stored control plane.
fn add_machines(server: &ApiServer) {
    let stored = stored(server);
    server.load((0..stored.len()).flat_map(|index| {
        let [plane, mut machine, configuration] = running_control_plane(index);
        let uid = &stored[plane["metadata"]["name"].as_str().unwrap()]["metadata"]["uid"];
        machine["metadata"]["ownerReferences"][0]["uid"] = uid.clone();
        [machine, configuration]
    }));
}

fn valid_settings(rng: &mut Rng) -> Value {
    let is_valid = |settings: &Value| settings["size"] != 3 && settings["misspelled"].is_null();
    std::iter::repeat_with(|| random_settings(rng)).find(is_valid).unwrap()
}

fn manifests(rng: &mut Rng) -> Vec<Value> {
    (0..FEW).map(|index| control_plane(index, valid_settings(rng))).collect()
}

/// The server's fault over an emptied map or list, which docs/apply.md lists as a limit.
fn is_known_limit(error: &str) -> bool {
    error.contains(r#"Invalid value: "null""#) || error.contains(r#"Invalid value: \"null\""#)
}

/// Where no schema refuses the null of that fault, it is stored.
fn comparable((is_admitted, mut settings): (bool, Value)) -> (bool, Value) {
    if let Some(Value::Object(free)) = settings.get_mut("free") {
        free.retain(|_, value| !value.is_null() && *value != json!({}));
    }
    (is_admitted, settings)
}

/// Gives how many objects were refused.
fn upgrades_as_predicted(helm: &str) -> usize {
    let mut rng = Rng::with_seed(11);
    let mut chart = manifests(&mut rng);
    let release = Release::install(helm, &chart);
    let (mut compared, mut refused) = (0, 0);
    for _ in 0..4 {
        for (index, manifest) in chart.iter_mut().enumerate() {
            if rng.u8(..3) == 0 {
                edit_by_hand(&release.server, index, &mut rng);
            }
            if rng.u8(..3) > 0 {
                *manifest = control_plane(index, valid_settings(&mut rng));
            }
        }
        release.write(&chart);
        let (before, report) = (stored(&release.server), release.plan(&["--previous-ref", "HEAD"]));
        let said = release.upgrade().stderr;
        for (name, after) in stored(&release.server) {
            let is_about_it =
                |part: &&str| part.contains(&format!("lab/{name} ")) || part.contains(&format!("\"{name}\""));
            let errors: Vec<_> = said.split(" && ").flat_map(str::lines).filter(is_about_it).collect();
            if !errors.iter().any(|error| is_known_limit(error)) {
                assert_eq!(
                    comparable(predicted(&report, &name)),
                    comparable((errors.is_empty(), settings_of(&after))),
                    "{name} over {}\n{said}",
                    before[&name]
                );
                compared += 1;
                refused += usize::from(!errors.is_empty());
            }
        }
    }
    assert!(compared > 3 * FEW, "only {compared} were compared");
    refused
}

#[test]
fn a_plan_predicts_what_helm_3_stores() {
    assert_eq!(upgrades_as_predicted("helm3"), 0);
}

#[test]
fn a_plan_predicts_what_helm_4_stores_and_its_conflicts() {
    assert!(upgrades_as_predicted("helm") > 0);
}

#[test]
fn either_helm_prunes_what_the_stored_object_does_not_keep() {
    for helm in ["helm3", "helm"] {
        let plane = |index| control_plane(index, json!({"size": 1}));
        let release =
            Release::install(helm, &[plane(0), plane(1), control_plane(2, json!({"size": 1, "commands": ["a"]}))]);
        let keep = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
        assert_eq!(release.server.send("PATCH", &format!("{CONTROL_PLANES}/p1"), &keep).status, 200);
        release.write(&[plane(2)]);

        let updates = |report: Value| {
            let line =
                |it: &Value| format!("{} {}", it["action"].as_str().unwrap(), it["object"]["name"].as_str().unwrap());
            Vec::from_iter(
                report["updates"].as_array().into_iter().flatten().map(line).collect::<std::collections::BTreeSet<_>>(),
            )
        };
        assert_eq!(updates(release.plan(&["--previous-ref", "HEAD"])), ["delete p0", "update p2"], "{helm}");
        let unaided = release.plan(&[]);
        let is_told = unaided["findings"].as_array().unwrap().iter().any(|it| it["code"] == "field-not-removed");
        assert!(is_told || updates(unaided) == ["update p2"], "{helm}");

        release.upgrade().exits(0);
        let after = stored(&release.server);
        assert_eq!(
            (Vec::from_iter(after.keys().map(String::as_str)), settings_of(&after["p2"])),
            (vec!["p1", "p2"], json!({"size": 1}))
        );
    }
}

/// Moves the fields of every kubectl into Flux's own entry, as its controller does before it applies.
fn hand_over_to_flux(server: &ApiServer, name: &str, object: &Value) {
    let is_taken =
        |entry: &Value| entry["manager"] == FLUX_MANAGER || entry["manager"].as_str().unwrap().starts_with("kubectl");
    let entries = object["metadata"]["managedFields"].as_array().unwrap().iter().cloned();
    let (taken, mut entries): (Vec<_>, Vec<_>) = entries.partition(is_taken);
    let mut own = taken[0].clone();
    taken.iter().for_each(|entry| unite(&mut own["fieldsV1"], &entry["fieldsV1"]));
    (own["manager"], own["operation"]) = (FLUX_MANAGER.into(), "Apply".into());
    entries.push(own);
    let patch = json!({"metadata": {"managedFields": entries}});
    assert_eq!(server.send("PATCH", &format!("{CONTROL_PLANES}/{name}"), &patch).status, 200);
}

/// In `fieldsV1`, a field that is owned itself is empty, or has the key `.` beside its parts.
fn unite(fields: &mut Value, other: &Value) {
    if (*fields == json!({})) != (*other == json!({})) {
        fields["."] = json!({});
    }
    for (key, below) in other.as_object().unwrap() {
        match fields.get_mut(key) {
            Some(own) => unite(own, below),
            None => fields[key] = below.clone(),
        }
    }
}

#[test]
fn a_plan_predicts_what_is_left_once_flux_has_taken_over() {
    let server = ApiServer::start();
    server.load(crds().chain([json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab"}})]));
    let mut rng = Rng::with_seed(5);
    let kubectl = |args: &[&str], manifests: &[Value]| {
        let list: String = manifests.iter().map(|manifest| format!("{manifest}\n")).collect();
        server.admin().kubectl().args(args).args(["-f", "-"]).run_with(&list)
    };
    kubectl(&["apply"], &manifests(&mut rng)).exits(0);
    add_machines(&server);
    let mut compared = 0;
    // Once Flux has applied, the objects show that by themselves.
    for flags in [&["--applier", "flux"][..], &[], &[], &[]] {
        for index in 0..FEW {
            let manager = rng.choice(["kubectl-edit", "kubectl-patch", "operator"]).unwrap();
            let patch = json!({"spec": {"kubeadmConfigSpec": {"ntp": valid_settings(&mut rng)}}});
            server.send("PATCH", &format!("{CONTROL_PLANES}/p{index}?fieldManager={manager}"), &patch);
        }
        let (files, before) = (manifests(&mut rng), stored(&server));
        let report = kubectl(&[&["capi-check"], &PLAN[..], flags].concat(), &files).json();
        before.iter().for_each(|(name, object)| hand_over_to_flux(&server, name, object));
        let said =
            kubectl(&["apply", "--server-side", "--force-conflicts", "--field-manager", FLUX_MANAGER], &files).stderr;
        for (name, after) in stored(&server) {
            if !said.lines().any(|line| line.contains(&format!("\"{name}\"")) && is_known_limit(line)) {
                assert_eq!(
                    comparable(predicted(&report, &name)),
                    comparable((true, settings_of(&after))),
                    "{name} over {}\n{said}",
                    before[&name]
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 3 * FEW, "only {compared} were compared");
}
