use capi_check_tests::objects_in;

use super::*;

#[test]
fn apply_creates_then_updates_then_writes_nothing() {
    let (user, name) = (writer(), "ocm-apply");
    let first =
        format!("{}---\n{}---\n{}\n", fixture("cleaned.yaml", name), fixture("applied.yaml", name), namespace(name));
    let (count, manifests) = (objects_in(&first).len(), file("apply.yaml", &first));
    let apply = |more: &[&str]| ocm(&user, &[&["apply", "-f", &manifests], more].concat(), 0);
    let is_settled = || {
        let before = writes(&user);
        for report in [apply(&[]), apply(&["--write"])] {
            assert_eq!(column(&report, "operations", "action"), vec!["keep"; count], "{report:#}");
        }
        assert_eq!(writes(&user), before);
    };

    let preview = apply(&[]);
    assert_eq!(column(&preview, "operations", "action"), vec!["create"; count]);
    assert!(server().requests_of(&user).iter().all(|event| event.is_read()));
    assert_eq!(apply(&["--write"])["operations"], preview["operations"]);
    assert_eq!(writes(&user).len(), count);
    is_settled();

    let address =
        || server().get(&format!("/api/v1/namespaces/{name}/services/hook")).body["spec"]["clusterIP"].clone();
    let old_address = address();
    file("apply.yaml", first.replace("first", "second"));
    let preview = apply(&[]);
    assert_eq!(writes(&user).len(), count);
    assert!(!preview.to_string().contains("hunter2"));
    assert_eq!(apply(&["--write"])["operations"], preview["operations"]);
    for object in
        objects_in(&first).iter().filter(|object| object.to_string().contains("first") && object["kind"] != "Secret")
    {
        let stored = server().get(&server().path_of(object)).body.to_string();
        assert!(stored.contains("second") && !stored.contains("first"), "{stored}");
    }
    assert_eq!(address(), old_address);
    is_settled();

    let of_endpoints = writes(&user).into_iter().filter(|write| write.contains("/endpoints"));
    let verbs: Vec<_> = of_endpoints.map(|write| write.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(verbs, ["create", "update"]);
}

#[test]
fn apply_places_a_deployment_and_reverts_an_edit_to_it() {
    let (user, name) = (writer(), "ocm-revert");
    let manifests = file("revert.yaml", format!("{}\n---\n{}", namespace(name), fixture("cleaned.yaml", name)));
    let inventory = path("revert.inventory");
    let args = [
        "apply",
        "-f",
        &manifests,
        "--owner",
        "examples/ocm/klusterlet.yaml",
        "--label",
        "team=edge",
        "--inventory",
        &inventory,
        "--write",
    ];
    ocm(&user, &args, 0);
    let deployment = format!("/apis/apps/v1/namespaces/{name}/deployments/agent");
    let stored = server().get(&deployment).body;
    assert_eq!(
        (&stored["spec"]["template"]["spec"]["nodeSelector"], &stored["metadata"]["labels"]),
        (&json!({"pool": "infra"}), &json!({"team": "edge"}))
    );

    server().send("PATCH", &deployment, &json!({"spec": {"replicas": 7}}));
    let before = writes(&user).len();
    ocm(&user, &args, 0);
    assert_eq!(writes(&user)[before..], [format!("update {deployment}")]);
    let stored = server().get(&deployment).body;
    assert_eq!(stored["spec"]["replicas"], 1);
    let recorded: Value = serde_json::from_str(&fs::read_to_string(inventory).unwrap()).unwrap();
    assert_eq!(recorded["generations"][0]["lastGeneration"], stored["metadata"]["generation"]);
}

#[test]
fn cleanup_removes_exactly_what_is_listed() {
    let (user, name) = (writer(), "ocm-cleanup");
    let (listed, bystander) = (fixture("cleaned.yaml", name), secret(name, "bystander", "a", "b"));
    let (manifests, inventory) = (file("cleanup.yaml", &listed), path("cleanup.inventory"));
    let others = file("others.json", format!("{}\n{bystander}", namespace(name)));
    ocm(&server().admin(), &["apply", "-f", &others, "-f", &manifests, "--inventory", &inventory, "--write"], 0);
    let recorded = fs::read_to_string(&inventory).unwrap();
    let cleanup =
        |more: &[&str]| ocm(&user, &[&["cleanup", "-f", &manifests, "--inventory", &inventory], more].concat(), 0);

    let preview = cleanup(&[]);
    assert_eq!((writes(&user).len(), fs::read_to_string(&inventory).unwrap()), (0, recorded));
    let mut paths: Vec<_> = objects_in(&listed).iter().map(|object| server().path_of(object)).collect();
    paths.sort_by_key(|path| !path.contains("/endpoints/"));
    assert_eq!(cleanup(&["--write"])["operations"], preview["operations"]);
    assert_eq!(writes(&user), paths.iter().map(|path| format!("delete {path}")).collect::<Vec<_>>());
    for path in &paths {
        capi_check_tests::wait_for(path, || (server().get(path).status == 404).then_some(()));
    }
    assert_eq!(server().get(&server().path_of(&bystander)).status, 200);
    let left: Value = serde_json::from_str(&fs::read_to_string(&inventory).unwrap()).unwrap();
    assert_eq!(
        (column(&left, "relatedResources", "name"), &left["generations"]),
        (vec![name, "bystander"], &json!([]))
    );

    assert_eq!(column(&cleanup(&["--write"]), "operations", "action"), vec!["absent"; paths.len()]);
    assert_eq!(writes(&user).len(), paths.len());
}

#[test]
fn every_failure_is_reported_and_nothing_is_written() {
    let name = "ocm-failures";
    server().load([secret(name, "typed", "a", "b")]);
    let user = server().user(&[Grant::new(&["*"], &[""], &["secrets"])]);
    let with = |name_of_secret, field: &str, value: Value| {
        let mut object = secret(name, name_of_secret, "a", "b");
        object[field] = value;
        object
    };
    let objects = [
        with("forbidden", "kind", "ConfigMap".into()),
        with("misspelt", "imutable", true.into()),
        with("typed", "type", "kubernetes.io/tls".into()),
        secret(name, "", "a", "b"),
        secret(name, "digest", "a", &format!("withheld:sha256:00:{}", "0".repeat(32))),
        secret("ocm-no-such-namespace", "lost", "a", "b"),
        secret(name, "fine", "a", "b"),
    ];
    let (manifests, inventory) = (file("failures.json", list(&objects)), path("failures.inventory"));
    let report = ocm(&user, &["apply", "-f", &manifests, "--inventory", &inventory, "--write"], 1);
    assert_eq!(column(&report, "operations", "action"), [vec!["failed"; 6], vec!["create"]].concat());
    assert_eq!((&report["summary"]["errors"], &report["written"]), (&json!(6), &json!(false)));
    assert!(!fs::exists(inventory).unwrap());
    // Its successor lacks the keys of its type, so it was not deleted.
    assert_eq!(server().get(&server().path_of(&objects[2])).body["type"], "Opaque");

    let nameless = file("nameless.json", &objects[3]);
    assert_eq!(column(&ocm(&user, &["cleanup", "-f", &nameless, "--write"], 1), "findings", "code"), ["write-failed"]);
    assert_eq!(writes(&user), [""; 0]);
}

#[test]
fn nothing_is_written_when_the_inventory_cannot_be_kept() {
    let user = writer();
    let manifests = file("unrecorded.json", namespace("ocm-unrecorded"));
    let foreign = file("foreign.inventory", "kind: Secret");
    for inventory in [&foreign, &path("no-such-folder/inventory")] {
        user.capi_check(&["ocm", "apply", "-f", &manifests, "--inventory", inventory, "--write"]).run().exits(2);
    }
    assert_eq!((writes(&user).len(), fs::read_to_string(foreign).unwrap()), (0, "kind: Secret".into()));
}

#[test]
fn runs_that_share_an_inventory_lose_no_record() {
    let (user, inventory) = (writer(), path("shared.inventory"));
    server().load([namespace("ocm-shared")]);
    let names = ["a", "b", "c", "d"];
    std::thread::scope(|scope| {
        for name in names {
            let manifest = file(&format!("shared-{name}.json"), secret("ocm-shared", name, "a", "b"));
            let (user, inventory) = (&user, &inventory);
            scope.spawn(move || ocm(user, &["apply", "-f", &manifest, "--inventory", inventory, "--write"], 0));
        }
    });
    let recorded: Value = serde_json::from_str(&fs::read_to_string(inventory).unwrap()).unwrap();
    let mut recorded = column(&recorded, "relatedResources", "name");
    recorded.sort();
    assert_eq!(recorded, names);
}

#[test]
fn the_dry_run_lets_a_binding_past_whose_role_comes_with_it() {
    let (name, group) = ("ocm-binding", "rbac.authorization.k8s.io");
    server().load([namespace(name)]);
    let user = server().user(&[Grant::new(&["get", "create"], &[group], &["roles", "rolebindings"])]);
    let of =
        |kind| json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {"namespace": name, "name": "a"}});
    let mut binding = of("RoleBinding");
    binding["roleRef"] = json!({"kind": "Role", "name": "a"});
    ocm(&user, &["apply", "-f", &file("binding.json", &binding), "--write"], 1);
    ocm(&user, &["apply", "-f", &file("binding.json", list(&[of("Role"), binding])), "--write"], 0);
    assert_eq!(writes(&user).len(), 2);
}
