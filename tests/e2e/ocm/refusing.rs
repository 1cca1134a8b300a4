//! A `--write` that is refused changes nothing: no object, and no file.

use super::*;

/// A namespace with the Secrets `db` and `other`, and an inventory that lists the first.
struct Stage {
    user: User,
    name: &'static str,
    inventory: String,
}

impl Stage {
    fn new(name: &'static str) -> Self {
        let stage = Self { user: writer(), name, inventory: path(&format!("{name}.inventory")) };
        server().load([secret(name, "other", "password", "old")]);
        let manifests = stage.manifests(&[secret(name, "db", "password", "old")]);
        ocm(&server().admin(), &["apply", "-f", &manifests, "--inventory", &stage.inventory, "--write"], 0);
        stage
    }

    fn manifests(&self, objects: &[Value]) -> String {
        file(&format!("{}.json", self.name), list(objects))
    }

    fn state(&self) -> (Value, String) {
        let secrets = server().get(&format!("/api/v1/namespaces/{}/secrets", self.name)).body["items"].take();
        (secrets, fs::read_to_string(&self.inventory).unwrap())
    }

    /// Runs `apply` or `cleanup` of the objects.
    #[track_caller]
    fn refuses_batch(&self, command: &str, objects: &[Value], more: &[&str], code: &str) {
        self.refuses(
            &[&[command, "-f", &self.manifests(objects), "--inventory", &self.inventory], more].concat(),
            code,
        );
    }

    #[track_caller]
    fn refuses(&self, args: &[&str], code: &str) {
        let before = self.state();
        let report = ocm(&self.user, &[args, &["--write", "-v"]].concat(), 1);
        assert!(column(&report, "findings", "code").contains(&code) && report["written"] == false, "{report:#}");
        assert!(!report.to_string().contains("hunter2"), "{report:#}");
        assert_eq!((self.state(), writes(&self.user)), (before, vec![]));
    }
}

#[test]
fn one_bad_object_keeps_the_whole_batch_from_being_applied() {
    let stage = Stage::new("ocm-refuse-apply");
    let good = [secret(stage.name, "db", "password", "new"), secret(stage.name, "fresh", "a", "b")];
    let mut misspelt = secret(stage.name, "other", "password", "hunter2");
    misspelt["stringdata"] = misspelt.as_object_mut().unwrap().remove("stringData").unwrap();
    // Only the API server knows which keys this type needs.
    let invalid = |namespace| {
        let mut secret = secret(namespace, "bad", "a", "hunter2");
        secret["type"] = "kubernetes.io/tls".into();
        secret
    };
    let mut retyped = secret(stage.name, "other", "password", "hunter2");
    retyped["type"] = "kubernetes.io/tls".into();
    let namesake = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "ocm-absent"}});
    for (bad, code) in [
        (vec![misspelt], "unknown-field"),
        (vec![invalid(stage.name)], "write-failed"),
        (vec![retyped], "write-failed"),
        (vec![namespace("ocm-never-made"), invalid("ocm-never-made")], "write-failed"),
        (vec![namesake, secret("ocm-absent", "a", "a", "b")], "write-failed"),
        (vec![json!({"apiVersion": "v1", "kind": "Unheard", "metadata": {"name": "a"}})], "unhandled-kind"),
    ] {
        for more in [&[][..], &["--ignore", code]] {
            stage.refuses_batch("apply", &[&good[..], &bad].concat(), more, code);
        }
    }
    let broken = ["-f", &file("broken.yaml", "kind: ["), "--ignore", "unreadable-document"];
    stage.refuses_batch("apply", &good, &broken[..2], "unreadable-document");
    stage.refuses_batch("apply", &good, &broken, "write-failed");
    stage.refuses_batch("apply", &good, &["-n", "default", "--fail-on", "warning"], "outside-namespace");
}

#[test]
fn a_cleanup_that_is_refused_or_crosses_a_gate_deletes_nothing() {
    let stage = Stage::new("ocm-refuse-cleanup");
    let [listed, unlisted] = ["db", "other"].map(|name| secret(stage.name, name, "a", "b"));
    let crd = capi_check_tests::open_crd("refusing.example", "Shop", &["v1"], "Namespaced");
    server().load([crd.clone()]);
    for (second, more, code) in [
        (secret("default", "db", "a", "b"), ["-n", stage.name], "namespace-mismatch"),
        (unlisted, ["--fail-on", "warning"], "deleted-unrecorded"),
        (crd.clone(), ["--fail-on", "custom-objects-deleted"], "custom-objects-deleted"),
        (namespace(stage.name), ["--fail-on", "namespace-deleted"], "namespace-deleted"),
    ] {
        stage.refuses_batch("cleanup", &[listed.clone(), second], &more, code);
    }
    for object in [crd, namespace(stage.name)] {
        let stored = server().get(&server().path_of(&object));
        assert_eq!((stored.status, &stored.body["metadata"]["deletionTimestamp"]), (200, &Value::Null));
    }

    let deleter = Grant::new(&["delete"], &[""], &["secrets"]).in_namespace(stage.name);
    let stage = Stage { user: server().user(&[deleter, Grant::read_all()]), ..stage };
    stage.refuses_batch("cleanup", &[listed, namespace(stage.name)], &[], "write-failed");
}

#[test]
fn a_strangers_secret_outlives_a_sync_and_an_unmarked_copy_gets_its_mark() {
    let stage = Stage::new("ocm-refuse-sync");
    server().load([secret(stage.name, "pull", "token", "hunter2"), secret(stage.name, "new", "password", "hunter2")]);
    let [absent, pull, new, db, other] =
        ["absent", "pull", "new", "db", "other"].map(|it| format!("{}/{it}", stage.name));
    stage.refuses(&["sync-secret", &absent, &db, "--ignore", "not-a-copy"], "not-a-copy");
    stage.refuses(&["sync-secret", &pull, &db], "not-a-copy");
    stage.refuses(&["sync-secret", &new, &db], "not-a-copy");

    let sync = || ocm(&stage.user, &["sync-secret", &other, &db, "--fail-on", "warning", "--write"], 0);
    assert_eq!(column(&sync(), "operations", "action"), ["update"]);
    let other_user = Stage { user: writer(), name: stage.name, inventory: stage.inventory.clone() };
    other_user.refuses(&["sync-secret", &db, &other], "not-a-copy");
    server().send("DELETE", &format!("/api/v1/namespaces/{}/secrets/other", stage.name), &Value::Null);
    assert_eq!(column(&sync(), "operations", "action"), ["delete"]);
}

#[test]
fn an_output_that_cannot_be_written_ends_the_run_before_the_first_request() {
    let stage = Stage::new("ocm-refuse-outputs");
    let manifests = stage.manifests(&[secret(stage.name, "db", "password", "new")]);
    let token = file("refusing.token", &stage.user.token);
    let mut settings = server().kubeconfig("");
    settings["users"][0]["user"] = json!({"tokenFile": "refusing.token"});
    let kubeconfig = file("refusing.kubeconfig", settings);
    let files = || [&manifests, &stage.inventory, &kubeconfig, &token].map(|it| fs::read_to_string(it).unwrap());
    let before = files();
    let run = |args: &[&str]| stage.user.capi_check(args).env("KUBECONFIG", &kubeconfig).run();
    for output in [&manifests, &stage.inventory, &kubeconfig, &token, &path("no-such-folder/report")] {
        let save = format!("json={output}");
        run(&["ocm", "apply", "-f", &manifests, "--inventory", &stage.inventory, "--write", "--save", &save]).exits(2);
        run(&["snapshot", output]).exits(2);
    }
    assert_eq!((files(), server().requests_of(&stage.user).len()), (before, 0));
    run(&["ocm", "apply", "-f", &manifests, "--save", &format!("json={}", path("refusing.report"))]).exits(0);
}
