use super::*;

#[test]
fn a_secret_is_copied_to_another_cluster_replaced_and_deleted() {
    let (user, other) = (writer(), ApiServer::shared());
    let mut kubeconfig = server().kubeconfig(&user.token);
    let mut second = other.kubeconfig(&other.admin().token);
    second["contexts"][0]["context"] = json!({"cluster": "other", "user": "other"});
    for list in ["clusters", "users", "contexts"] {
        second[list][0]["name"] = "other".into();
        kubeconfig[list].as_array_mut().unwrap().push(second[list][0].clone());
    }
    let home = kubeconfig["current-context"].as_str().unwrap().to_owned();
    let kubeconfig = file("two.kubeconfig", kubeconfig);
    let place = "/api/v1/namespaces/ocm-sync/secrets/pull";
    let sync = |expected: &str| {
        let args =
            ["sync-secret", "ocm-sync/pull", "ocm-sync/pull", "--kubeconfig", &kubeconfig, "--to-context", "other"];
        let before = other.get(place).body;
        let preview = ocm(&user, &args, 0);
        assert_eq!((column(&preview, "operations", "action"), other.get(place).body), (vec![expected], before));
        assert_eq!(ocm(&user, &[&args[..], &["--write"]].concat(), 0)["operations"], preview["operations"]);
        assert!(!["sesame", "c2VzYW1l"].iter().any(|secret| preview.to_string().contains(secret)), "{preview}");
        let [source, copy] = [server(), other].map(|server| server.get(place).body);
        assert_eq!((&copy["data"], &copy["type"]), (&source["data"], &source["type"]));
        assert!(!copy["metadata"].to_string().contains("sesame"), "{copy}");
    };
    // kubectl keeps a copy of the data in an annotation.
    let store =
        |secret: Value| server().admin().kubectl().args(["apply", "-f", &file("pull.json", secret)]).run().exits(0);
    [server(), other].iter().for_each(|server| server.load([namespace("ocm-sync")]));

    store(secret("ocm-sync", "pull", "a", "sesame-one"));
    sync("create");
    sync("keep");
    let contexts = ["--kubeconfig", &kubeconfig, "--context", "other", "--to-context", &home, "--write"];
    let reversed = ocm(&user, &[&["sync-secret", "ocm-sync/pull", "ocm-sync/pull"][..], &contexts].concat(), 1);
    assert_eq!(column(&reversed, "findings", "code"), ["not-a-copy"]);
    store(secret("ocm-sync", "pull", "a", "sesame-two"));
    sync("update");
    server().send("DELETE", place, &Value::Null);
    let mut typed = secret("ocm-sync", "pull", "password", "sesame-three");
    typed["type"] = "kubernetes.io/basic-auth".into();
    store(typed);
    sync("recreate");
    // With the source's context forgotten, a source is missing that was never this copy's.
    let mut marked = other.get(place).body;
    marked["metadata"] =
        json!({"namespace": "ocm-sync", "name": "second", "annotations": marked["metadata"]["annotations"]});
    marked["metadata"]["annotations"]["capi-check/copy-of"] = "ocm-sync/absent".into();
    other.load([marked]);
    let astray = ocm(&other.admin(), &["sync-secret", "ocm-sync/absent", "ocm-sync/second", "--write"], 1);
    assert_eq!(column(&astray, "findings", "code"), ["not-a-copy"]);
    server().send("DELETE", place, &Value::Null);
    sync("delete");
    assert_eq!(other.get(place).status, 404);
    sync("absent");
    assert_eq!(writes(&user), [""; 0]);
}

#[test]
fn without_write_or_without_the_right_to_read_the_source_the_copy_stays() {
    server().load([copy_of("ocm-sources/gone", secret("ocm-copies", "copy", "a", "b"))]);
    let args = ["sync-secret", "ocm-sources/gone", "ocm-copies/copy", "--write"];
    let previewer = writer();
    assert_eq!(column(&ocm(&previewer, &args[..3], 0), "operations", "action"), ["delete"]);
    assert!(server().requests_of(&previewer).iter().all(|event| event.is_read()));

    let user = server().user(&[Grant::new(&["*"], &[""], &["secrets"]).in_namespace("ocm-copies")]);
    assert_eq!(column(&ocm(&user, &args, 1), "findings", "code"), ["unreadable-object"]);
    user.capi_check(&["ocm", "sync-secret", "ocm-copies/copy", "ocm-copies/copy", "--write"]).run().exits(2);
    assert_eq!(writes(&user), [""; 0]);
}
