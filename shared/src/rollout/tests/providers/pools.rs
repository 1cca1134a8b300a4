//! Which edits replace a pool's nodes.

use serde_json::json;

use super::*;

const AWS: &str = "AWSMachinePool/";
const EKS: &str = "AWSManagedMachinePool/";
const AZURE: &str = "AzureMachinePool/";
const GKE: &str = "GCPManagedMachinePool/";
const ALL: &str = "replace 4";
const SCALING_GROUP: &str = "{minSize: 1, maxSize: 9, awsLaunchTemplate: {instanceType: m6i.large}}";

#[test]
fn an_auto_scaling_group_is_refreshed_for_its_launch_template_and_for_tags() {
    assert_outcomes(
        &on_aws(SCALING_GROUP),
        &[
            (POOL, VERSION, "v1.33.5", ALL),
            (AWS, "spec.additionalTags", "{team: a}", ALL),
            (AWS, "spec.additionalTags", "{}", "kept"),
            ("AWSCluster/", "spec.additionalTags", "{team: a}", ALL),
            ("AWSCluster/", "spec.bastion.enabled", "true", "kept"),
            ("AWSCluster/", "spec.sshKeyName", "other", "warned"),
            (AWS, "spec.maxSize", "12", "kept"),
            (AWS, "spec.awsLaunchTemplate.rootVolume.size", "80", "warned"),
            (AWS, "spec.defaultCoolDown", "10m", "warned"),
            ("EKSConfig/", "spec.containerRuntime", "docker", "warned"),
            (AWS, "spec.awsLaunchTemplate.ami.id", "ami-1", "unknown 4"),
            (AWS, "spec.awsLaunchTemplate.enclaveOptions.enabled", "true", "unknown 4"),
            (AWS, "spec.availabilityZones", "[eu-west-1a]", "unknown 4"),
            (POOL, "spec.replicas", "3", "delete 1"),
            (POOL, "spec.template.metadata.labels", "{team: a}", "kept"),
        ],
    );
    let pinned = on_aws(SCALING_GROUP).set(AWS, "spec.awsLaunchTemplate.ami.id", json!("ami-1"));
    assert_outcomes(
        &pinned,
        &[(POOL, VERSION, "v1.34.0", "warned"), (AWS, "spec.awsLaunchTemplate.ami.id", "ami-2", ALL)],
    );
    let unrefreshed = on_aws(SCALING_GROUP).set(AWS, "spec.refreshPreferences.disable", json!(true));
    assert_outcomes(&unrefreshed, &[(POOL, VERSION, "v1.34.0", "warned"), (AWS, "spec.other", "1", "unknown 4")]);
    let tagged = on_aws(SCALING_GROUP).set(AWS, "spec.additionalTags.team", json!("own"));
    assert_outcomes(&tagged, &[("AWSCluster/", "spec.additionalTags", "{team: a}", "kept")]);
    let under_eks = on_eks("AWSMachinePool", SCALING_GROUP);
    assert_outcomes(&under_eks, &[(POOL, VERSION, "v1.33.5", "warned"), (POOL, VERSION, "v1.34.0", ALL)]);
}

#[test]
fn a_launch_template_is_compared_as_the_provider_compares_it() {
    let groups = |ids: &str| format!("{{additionalSecurityGroups: [{ids}]}}");
    for (old, new, is_refreshed) in [
        (&*groups("{id: a}, {id: b}"), &*groups("{id: b}, {id: a}"), false),
        (&groups("{id: a}"), &groups("{id: a}"), false),
        (&groups("{id: a}"), &groups("{id: a}, {id: b}"), true),
        (&groups("{id: a}"), &groups("{filters: [{name: team, values: [a]}]}"), true),
        ("{iamInstanceProfile: a}", "{iamInstanceProfile: b}", true),
        ("{instanceType: a}", "{instanceType: b}", true),
        ("{}", "{instanceMetadataOptions: {httpTokens: required}}", true),
        ("{instanceMetadataOptions: {httpTokens: required}}", "{}", true),
        ("{spotMarketOptions: {maxPrice: '1'}}", "{spotMarketOptions: {maxPrice: '2'}}", true),
        ("{}", "{spotMarketOptions: {}}", true),
        ("{spotMarketOptions: {maxPrice: '1'}}", "{}", true),
        ("{sshKeyName: a}", "{sshKeyName: b}", true),
        ("{}", "{sshKeyName: a}", true),
        ("{}", "{sshKeyName: ''}", false),
        ("{privateDnsName: {hostnameType: ip-name}}", "{privateDnsName: {hostnameType: resource-name}}", true),
        ("{}", "{privateDnsName: {hostnameType: ip-name}}", true),
        ("{privateDnsName: {hostnameType: ip-name}}", "{}", true),
        ("{capacityReservationId: a}", "{capacityReservationId: b}", true),
        ("{}", "{capacityReservationId: a}", true),
    ] {
        let with = |template| on_aws(&format!("{{awsLaunchTemplate: {template}}}")).and(&installed("aws", "v2.11.1"));
        assert_eq!(
            outcome(&between(&with(old), &with(new))),
            if is_refreshed { ALL } else { "kept" },
            "{old} to {new}"
        );
    }
}

#[test]
fn a_verdict_that_hinges_on_the_release_is_unknown_until_that_is_shown() {
    let plan = |provider: Objects, path: &str| {
        let old = on_aws(SCALING_GROUP).and(&provider);
        outcome(&between(&old, &old.set(AWS, path, json!("other"))))
    };
    let key = "spec.awsLaunchTemplate.sshKeyName";
    assert_eq!(plan(Objects::default(), key), "unknown 4");
    assert_eq!(plan(installed("aws", "v2.8.4"), key), "warned");
    assert_eq!(plan(installed("aws", "v2.9.0"), key), ALL);
    assert_eq!(plan(installed("aws", "v2.12.0"), "spec.awsLaunchTemplate.marketType"), "unknown 4");
}

#[test]
fn a_configuration_under_a_new_name_refreshes_the_group_if_it_exists() {
    let old = on_aws(SCALING_GROUP);
    let renamed = old.set(POOL, "spec.template.spec.bootstrap.configRef.name", json!("next"));
    assert_eq!(outcome(&between(&old, &renamed)), "unknown 4");
    let next = old.only("EKSConfig/").set("", "metadata.name", json!("next"));
    assert_eq!(outcome(&between(&old, &renamed.and(&next))), ALL);
    let report = between(&old, &renamed.and(&next.set("", "spec.containerRuntime", json!("another"))));
    let mut changes = report.machines.iter().flat_map(|it| &it.reasons).flat_map(|it| &it.changes);
    assert!(changes.any(|change| change.path == "containerRuntime"), "what the two hold is shown");
}

#[test]
fn a_pool_whose_object_is_not_in_the_input_is_unknown_where_that_decides() {
    let old = on_aws(SCALING_GROUP).without(AWS);
    assert_outcomes(
        &old,
        &[(POOL, VERSION, "v1.34.0", "unknown 4"), ("AWSCluster/", "spec.additionalTags.a", "b", "unknown 4")],
    );
}

#[test]
fn a_node_group_rolls_for_a_minor_and_for_any_version_of_its_launch_template() {
    assert_outcomes(
        &on_eks("AWSManagedMachinePool", "{instanceType: m6i.large, amiVersion: 1.33.4-1}"),
        &[
            (POOL, VERSION, "v1.34.0", ALL),
            (POOL, VERSION, "v1.33.5", "warned"),
            (POOL, VERSION, "v1.32.0", "warned"),
            (EKS, "spec.amiVersion", "1.33.4-2", ALL),
            (EKS, "spec.instanceType", "m7i.large", "warned"),
            (EKS, "spec.labels.team", "a", "kept"),
            (EKS, "spec.additionalTags.team", "a", "kept"),
            ("AWSManagedControlPlane/", "spec.additionalTags.team", "a", "kept"),
        ],
    );
    assert_outcomes(
        &on_eks("AWSManagedMachinePool", "{awsLaunchTemplate: {instanceType: m6i.large}}"),
        &[
            (EKS, "spec.awsLaunchTemplate.instanceType", "m7i.large", ALL),
            (EKS, "spec.additionalTags.team", "a", ALL),
            ("AWSManagedControlPlane/", "spec.additionalTags.team", "a", ALL),
            ("EKSConfig/", "spec.containerRuntime", "docker", ALL),
            (EKS, "spec.instanceType", "m7i.large", "refused"),
        ],
    );
}

#[test]
fn a_scale_set_rolls_for_its_image_alone() {
    let old = elsewhere("AzureMachinePool", "{template: {vmSize: D4}}");
    assert_outcomes(
        &old,
        &[
            (POOL, VERSION, "v1.33.5", ALL),
            (AZURE, "spec.template.vmSize", "D8", "replace 1"),
            (AZURE, "spec.template.osDisk.diskSizeGB", "80", "warned"),
            (AZURE, "spec.additionalTags.team", "a", "kept"),
        ],
    );
    let pinned = old.set(AZURE, "spec.template.image.id", json!("one"));
    assert_outcomes(&pinned, &[(POOL, VERSION, "v1.34.0", "warned"), (AZURE, "spec.template.image.id", "two", ALL)]);
    assert_outcomes(&old, &[(AZURE, "spec.template.image.marketplace.version", "v2", ALL)]);
    assert_outcomes(
        &pinned,
        &[
            (AZURE, "spec.template.image.id", "one", "kept"),
            (AZURE, "spec.template.image", "null", ALL),
            (AZURE, "spec.identity", "UserAssigned", "unknown 4"),
            (POOL, "spec.failureDomains", "['1']", "unknown 4"),
        ],
    );
    let autoscaled = pinned.set(POOL, "metadata.annotations", json!({"cluster.x-k8s.io/replicas-managed-by": "x"}));
    assert_outcomes(
        &autoscaled,
        &[(AZURE, "spec.template.image.id", "two", "warned"), (POOL, "metadata.annotations", "{}", "unknown 4")],
    );
}

#[test]
fn the_pools_of_aks_and_gke_roll_for_a_version() {
    assert_outcomes(
        &elsewhere("AzureManagedMachinePool", "{mode: User, sku: D4}"),
        &[
            (POOL, VERSION, "v1.33.5", ALL),
            (POOL, VERSION, "v1.33.3", "warned"),
            ("AzureManagedMachinePool/", "spec.nodeLabels.team", "a", "kept"),
        ],
    );
    let operated = "AzureASOManagedMachinePool/";
    assert_outcomes(
        &elsewhere("AzureASOManagedMachinePool", "{resources: [{metadata: {name: a}, spec: {vmSize: D4}}]}"),
        &[
            (POOL, VERSION, "v1.33.5", ALL),
            (operated, "spec.resources.0.spec.tags.team", "a", "kept"),
            (operated, "spec.resources.0.spec.vmSize", "D8", "unknown 4"),
            (operated, "spec.resources", "[]", "unknown 4"),
        ],
    );
    assert_outcomes(
        &elsewhere("GCPManagedMachinePool", "{imageType: cos_containerd, scaling: {enableAutoscaling: false}}"),
        &[
            (POOL, VERSION, "v1.33.3", ALL),
            (POOL, VERSION, "v1.33.4-gke.2", "warned"),
            (GKE, "spec.imageType", "ubuntu_containerd", ALL),
            (GKE, "spec.imageType", "COS_CONTAINERD", "kept"),
            (GKE, "spec.kubernetesLabels.team", "a", "kept"),
            (GKE, "spec.diskSizeGB", "80", "warned"),
            (GKE, "spec.diskSizeGb", "80", "refused"),
            (GKE, "spec.nodeLocations", "[a]", "unknown 4"),
        ],
    );
}

#[test]
fn a_pause_holds_the_nodes_and_its_end_leaves_them_unknown() {
    let paused = on_aws(SCALING_GROUP).set("Cluster/", "spec.paused", json!(true));
    assert_outcomes(
        &paused,
        &[(POOL, VERSION, "v1.34.0", "held 4"), ("Cluster/", "spec.paused", "false", "unknown 4")],
    );
}

#[test]
fn a_tag_that_a_class_gives_the_cluster_replaces_its_pool_with_the_cause() {
    let template = fleet().only("AWSMachineTemplate/worker").set("", "kind", json!("AWSMachinePoolTemplate"));
    let template = template.set("", "spec.template.spec", yaml(SCALING_GROUP));
    let mut class = fleet().only("ClusterClass/").0[0]["spec"]["workers"]["machineDeployments"][0].clone();
    class["infrastructure"]["templateRef"]["kind"] = json!("AWSMachinePoolTemplate");
    let class = json!({"class": "spot", "bootstrap": class["bootstrap"], "infrastructure": class["infrastructure"]});
    let old = (fleet().and(&template).set("ClusterClass/", "spec.workers.machinePools", json!([class]))).set(
        "Cluster/",
        "spec.topology.workers.machinePools",
        json!([{"name": "spot", "class": "spot", "replicas": 2}]),
    );
    let new = old.with_cluster_template("additionalTags", json!({"team": "a"}));
    for report in [between(&old, &new), against(&old.running(), &new)] {
        assert_eq!(moves(&report), "spot replace 2");
        let cause = first_change(&report).cause.as_ref().unwrap();
        assert!(cause.template.as_ref().is_some_and(|it| it.starts_with("AWSClusterTemplate/")), "{cause:?}");
    }
}

#[test]
fn a_clusters_tag_is_not_no_change_where_the_input_lacks_the_cluster() {
    let labels = json!({"cluster.x-k8s.io/cluster-name": "shop"});
    for (objects, which) in
        [(on_aws(SCALING_GROUP), "AWSCluster/"), (on_eks("AWSMachinePool", SCALING_GROUP), "AWSManagedC")]
    {
        let old = objects.without("Cluster/").set(which, "metadata.labels", labels.clone());
        assert_outcomes(&old, &[(which, "spec.additionalTags.team", "a", "unknown 4")]);
    }
}

#[test]
fn a_tag_without_a_value_replaces_a_pool_as_any_other() {
    assert_outcomes(
        &on_aws(SCALING_GROUP),
        &[
            ("AWSMachinePool/", "spec.additionalTags.spot", "''", "replace 4"),
            ("AWSCluster/", "spec.additionalTags.spot", "''", "replace 4"),
        ],
    );
}

#[test]
fn a_system_pool_of_aks_may_be_the_last_one() {
    let pool = elsewhere("AzureManagedMachinePool", "{mode: System}");
    assert_outcomes(&pool, &[("AzureManagedMachinePool/", "spec.mode", "User", "unknown 4")]);
}

#[test]
fn an_extensions_protected_settings_and_a_registrys_login_are_withheld() {
    let old = elsewhere("AzureMachinePool", "{template: {vmExtensions: [{name: a}]}}");
    for (field, secret) in [("protectedSettings.command", "join-with-4711"), ("settings.auth", "bWU6b3Blbi1zZXNhbWU=")]
    {
        let new = old.set("AzureMachinePool/", &format!("spec.template.vmExtensions.0.{field}"), json!(secret));
        let report = json!(between(&old, &new)).to_string();
        assert!(report.contains("(withheld") && !report.contains(secret), "{report}");
    }
}
