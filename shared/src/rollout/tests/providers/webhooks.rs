//! The updates that providers' webhooks refuse and admit.

use serde_json::json;

use super::*;

pub(super) const REFUSED: bool = true;
pub(super) const ADMITTED: bool = false;

pub(super) fn is_refused(old: &Objects, new: &Objects) -> bool {
    let report = run(crate::validate, new, &old.running(), None, "v1.13");
    assert_eq!(complaints(&report).contains(&"immutable-field"), !report.admitted, "{:?}", report.findings);
    !report.admitted
}

/// Each update is a field below `within`, with its old and its new value in YAML.
pub(super) fn assert_updates(kind: &str, within: &str, updates: &[(&str, &str, &str, bool)]) {
    for (field, old, new, expected) in updates {
        let with = |value| {
            object(kind, "{}").set("", &format!("{within}.kept"), json!(1)).set(
                "",
                &format!("{within}.{field}"),
                yaml(value),
            )
        };
        assert_eq!(is_refused(&with(old), &with(new)), *expected, "{kind} {field}: {old} to {new}");
    }
}

/// Fields that can be neither added, changed nor removed, each with two values.
fn assert_fixed(kind: &str, fields: &[(&str, &str, &str)]) {
    for (field, one, other) in fields {
        assert_updates(
            kind,
            "spec",
            &[(field, "null", other, REFUSED), (field, one, other, REFUSED), (field, other, "null", REFUSED)],
        );
    }
}

#[test]
fn a_machine_template_is_refused_in_place_unless_its_provider_admits_that() {
    let refusing = "AWS Azure GCP VSphere OpenStack HCloud HetznerBareMetal Kubevirt Docker Dev";
    for (providers, expected) in [(refusing, REFUSED), ("Metal3 Nutanix Proxmox", ADMITTED)] {
        for provider in providers.split(' ') {
            let updates =
                [("size", "a", "b", expected), ("size", "a", "a", ADMITTED), ("on", "null", "false", ADMITTED)];
            assert_updates(&format!("{provider}MachineTemplate"), "spec.template.spec", &updates);
        }
    }
    let proxmox = |size| object("ProxmoxMachineTemplate", size).and(&installed("proxmox", "v0.8.0"));
    assert!(is_refused(&proxmox("{template: {spec: {size: a}}}"), &proxmox("{template: {spec: {size: b}}}")));
}

#[test]
fn a_default_that_a_template_spells_out_is_no_edit() {
    assert_updates(
        "AWSMachineTemplate",
        "spec.template.spec",
        &[
            ("instanceMetadataOptions", "null", "{httpTokens: optional}", ADMITTED),
            ("instanceMetadataOptions", "{httpTokens: optional}", "{httpTokens: required}", REFUSED),
            ("hostAffinity", "default", "null", ADMITTED),
            ("cloudInit", "null", "{}", ADMITTED),
        ],
    );
    assert_updates(
        "AzureMachineTemplate",
        "spec.template.spec",
        &[
            ("sshPublicKey", "null", "a", ADMITTED),
            ("sshPublicKey", "a", "null", REFUSED),
            ("dataDisks", "[{nameSuffix: a, lun: 0, cachingType: ReadWrite}]", "[{nameSuffix: a}]", ADMITTED),
            ("networkInterfaces", "[{subnetName: a}]", "[{subnetName: b}]", REFUSED),
        ],
    );
    assert_updates(
        "AzureMachineTemplate",
        "spec.template",
        &[
            ("metadata.labels.team", "a", "b", ADMITTED),
            ("spec", "{subnetName: a}", "{networkInterfaces: [{subnetName: a, privateIPConfigs: 1}]}", ADMITTED),
            ("spec", "{acceleratedNetworking: true}", "{networkInterfaces: [{acceleratedNetworking: true}]}", ADMITTED),
        ],
    );
}

#[test]
fn aws_fixes_these_fields_of_a_node_group() {
    assert_fixed(
        "AWSManagedMachinePool",
        &[
            ("subnetIDs", "[a]", "[b]"),
            ("diskSize", "20", "40"),
            ("amiType", "AL2_ARM_64", "CUSTOM"),
            ("remoteAccess", "{sshKeyName: a}", "{sshKeyName: b}"),
            ("capacityType", "onDemand", "spot"),
            ("availabilityZones", "[a]", "[b]"),
            ("availabilityZoneSubnetType", "public", "private"),
            ("awsLaunchTemplate", "{name: a}", "{name: b}"),
        ],
    );
    assert_updates(
        "AWSManagedMachinePool",
        "spec",
        &[
            ("eksNodegroupName", "a", "b", REFUSED),
            ("roleName", "a", "b", REFUSED),
            ("roleName", "a", "null", REFUSED),
            ("additionalTags", "null", "{team: a}", ADMITTED),
            ("updateConfig", "null", "{maxUnavailable: 2}", ADMITTED),
            ("updateConfig", "{maxUnavailable: 2}", "null", ADMITTED),
            ("awsLaunchTemplate.instanceType", "a", "b", ADMITTED),
        ],
    );
}

#[test]
fn aws_fixes_these_fields_of_a_cluster() {
    let balancer = "controlPlaneLoadBalancer";
    assert_updates(
        "AWSCluster",
        "spec",
        &[
            ("region", "a", "b", REFUSED),
            (balancer, "{loadBalancerType: disabled}", "{loadBalancerType: classic}", REFUSED),
            (balancer, "{loadBalancerType: nlb}", "{loadBalancerType: disabled}", REFUSED),
            (balancer, "{name: a}", "{name: b}", REFUSED),
            (balancer, "{}", "{name: b}", REFUSED),
            (balancer, "{scheme: internal}", "{scheme: internet-facing}", REFUSED),
            (balancer, "null", "{scheme: internal}", REFUSED),
            (balancer, "null", "{scheme: internet-facing}", ADMITTED),
            (balancer, "{}", "{crossZoneLoadBalancing: true}", ADMITTED),
            (
                balancer,
                "{loadBalancerType: nlb, healthCheckProtocol: TCP}",
                "{loadBalancerType: nlb, healthCheckProtocol: SSL}",
                REFUSED,
            ),
            (balancer, "{loadBalancerType: nlb}", "{loadBalancerType: nlb, healthCheckProtocol: TCP}", REFUSED),
            (balancer, "{healthCheckProtocol: TCP}", "{healthCheckProtocol: SSL}", ADMITTED),
            (balancer, "{}", "{healthCheckProtocol: TCP}", ADMITTED),
            (balancer, "{targetGroupIPType: ipv4}", "{targetGroupIPType: ipv6}", REFUSED),
            ("secondaryControlPlaneLoadBalancer", "null", "{name: a}", ADMITTED),
            ("controlPlaneEndpoint", "{host: a, port: 1}", "{host: b, port: 1}", REFUSED),
            ("controlPlaneEndpoint", "null", "{host: b, port: 1}", ADMITTED),
            ("network", "{vpc: {id: a}}", "null", REFUSED),
            ("network.vpc.id", "a", "b", REFUSED),
        ],
    );
    let external = "{cluster.x-k8s.io/managed-by: a}";
    let with = |annotations| object("AWSCluster", "{}").set("", "metadata.annotations", yaml(annotations));
    assert_eq!(
        [is_refused(&with(external), &with("{}")), is_refused(&with("{}"), &with(external))],
        [REFUSED, ADMITTED]
    );

    let mode = "accessConfig.authenticationMode";
    assert_updates(
        "AWSManagedControlPlane",
        "spec",
        &[
            ("eksClusterName", "a", "b", REFUSED),
            ("version", "v1.33", "v1.32", REFUSED),
            ("version", "v1.33", "v1.34", ADMITTED),
            ("accessConfig", "{authenticationMode: config_map}", "null", REFUSED),
            ("accessConfig", "null", "{authenticationMode: config_map}", ADMITTED),
            (mode, "api_and_config_map", "api", ADMITTED),
            (mode, "api", "config_map", REFUSED),
            (mode, "api_and_config_map", "config_map", REFUSED),
            ("accessConfig.bootstrapClusterCreatorAdminPermissions", "true", "false", ADMITTED),
            ("encryptionConfig", "{provider: a}", "null", REFUSED),
            ("encryptionConfig", "null", "{provider: a}", ADMITTED),
            ("encryptionConfig.provider", "a", "b", REFUSED),
            ("network", "null", "{vpc: {ipv6: {}}}", REFUSED),
            ("network", "{vpc: {ipv6: {}}}", "null", REFUSED),
        ],
    );
}

#[test]
fn azure_fixes_these_fields() {
    assert_fixed("AzureManagedMachinePool", &[("availabilityZones", "[a]", "[b]")]);
    assert_updates(
        "AzureManagedMachinePool",
        "spec",
        &[
            ("name", "a", "b", REFUSED),
            ("sku", "a", "b", REFUSED),
            ("osType", "Linux", "Windows", REFUSED),
            ("osDiskSizeGB", "20", "40", REFUSED),
            ("availabilityZones", "[a, b]", "[b, a]", ADMITTED),
            ("maxPods", "20", "40", REFUSED),
            ("osDiskType", "Managed", "Ephemeral", REFUSED),
            ("enableUltraSSD", "true", "false", REFUSED),
            ("enableNodePublicIP", "true", "false", REFUSED),
            ("taints", "[{key: a}]", "[{key: b}]", ADMITTED),
            ("kubeletConfig.cpuCfsQuota", "true", "false", REFUSED),
            ("linuxOSConfig.swapFileSizeMB", "1", "2", REFUSED),
            ("subnetName", "a", "b", REFUSED),
            ("subnetName", "null", "b", ADMITTED),
            ("enableFIPS", "true", "false", REFUSED),
            ("enableEncryptionAtHost", "true", "false", REFUSED),
        ],
    );
    assert_fixed("AzureCluster", &[("networkSpec.apiServerLB.availabilityZones", "[a]", "[b]")]);
    assert_updates(
        "AzureCluster",
        "spec",
        &[
            ("controlPlaneEndpoint.host", "a", "b", REFUSED),
            ("controlPlaneEndpoint.host", "null", "b", ADMITTED),
            ("resourceGroup", "a", "b", REFUSED),
            ("subscriptionID", "a", "b", REFUSED),
            ("location", "a", "b", REFUSED),
            ("azureEnvironment", "AzurePublicCloud", "AzureChinaCloud", REFUSED),
            ("azureEnvironment", "null", "AzurePublicCloud", ADMITTED),
            ("networkSpec.controlPlaneOutboundLB.name", "a", "b", REFUSED),
            ("networkSpec.controlPlaneOutboundLB.availabilityZones", "[a]", "[b]", REFUSED),
            ("networkSpec.nodeOutboundLB.availabilityZones", "[a]", "[b]", REFUSED),
            (
                "networkSpec.subnets",
                "[{name: a, natGateway: {name: a}}]",
                "[{name: a, natGateway: {name: b}}]",
                REFUSED,
            ),
            ("networkSpec.subnets", "[{name: a}]", "[{name: a, natGateway: {name: b}}]", ADMITTED),
            (
                "networkSpec.subnets",
                "[{name: a, routeTable: {name: a}}]",
                "[{name: a, routeTable: {name: b}}]",
                REFUSED,
            ),
            ("networkSpec.subnets", "[{name: a}]", "[{name: a, routeTable: {name: b}}]", ADMITTED),
        ],
    );
    let plane = "AzureManagedControlPlane";
    for field in "subscriptionID resourceGroupName nodeResourceGroupName location sshPublicKey dnsPrefix outboundType httpProxyConfig.httpProxy virtualNetwork.name".split(' ') {
        assert_updates(plane, "spec", &[(field, "a", "b", REFUSED)]);
    }
    for field in ["dnsServiceIP", "networkPlugin", "networkPolicy", "networkDataplane", "loadBalancerSKU"] {
        assert_updates(plane, "spec", &[(field, "a", "b", REFUSED), (field, "a", "null", REFUSED)]);
    }
    assert_updates(
        plane,
        "spec",
        &[
            ("version", "v1.33.4", "v1.33.3", REFUSED),
            ("addonProfiles", "[{name: a, enabled: true}]", "[{name: a, enabled: false}]", ADMITTED),
            ("addonProfiles", "[{name: a, enabled: true}]", "[]", REFUSED),
            ("addonProfiles", "[{name: a}, {name: b}]", "[{name: a}]", REFUSED),
            ("autoUpgradeProfile", "{upgradeChannel: stable}", "null", REFUSED),
            ("autoUpgradeProfile", "{upgradeChannel: stable}", "{}", REFUSED),
            ("autoUpgradeProfile.upgradeChannel", "stable", "none", ADMITTED),
            ("aadProfile", "null", "{managed: true}", ADMITTED),
            ("aadProfile", "{managed: true}", "null", REFUSED),
            ("aadProfile.managed", "true", "false", REFUSED),
            ("disableLocalAccounts", "true", "null", REFUSED),
            ("apiServerAccessProfile.enablePrivateCluster", "null", "true", REFUSED),
            ("apiServerAccessProfile.authorizedIPRanges", "null", "[10.0.0.0/8]", ADMITTED),
            ("oidcIssuerProfile.enabled", "false", "true", ADMITTED),
            ("oidcIssuerProfile.enabled", "true", "false", REFUSED),
        ],
    );
}

#[test]
fn gcp_openstack_and_hetzner_fix_these_fields() {
    assert_updates(
        "GCPManagedMachinePool",
        "spec",
        &[("diskSizeGb", "20", "40", REFUSED), ("additionalLabels.a", "a", "b", ADMITTED)],
    );
    assert_updates(
        "GCPManagedControlPlane",
        "spec",
        &[
            ("clusterName", "a", "b", REFUSED),
            ("project", "a", "b", REFUSED),
            ("location", "a", "b", REFUSED),
            ("enableAutopilot", "null", "true", REFUSED),
            ("clusterNetwork.privateCluster.enablePrivateEndpoint", "null", "true", ADMITTED),
        ],
    );
    assert_updates("GCPCluster", "spec", &[("region", "a", "b", REFUSED), ("network.mtu", "1460", "1500", ADMITTED)]);
    assert_updates(
        "OpenStackCluster",
        "spec",
        &[
            ("managedSubnets", "[{cidr: a}]", "[{cidr: b}]", REFUSED),
            ("managedSubnets", "[{cidr: a}]", "[{cidr: a, dnsNameservers: [b]}]", ADMITTED),
            ("identityRef.name", "a", "b", ADMITTED),
            ("network", "{filter: {name: a}}", "{id: b}", ADMITTED),
        ],
    );
    assert_updates(
        "HetznerCluster",
        "spec",
        &[
            ("hcloudNetwork.enabled", "true", "false", REFUSED),
            ("controlPlaneLoadBalancer", "{region: a}", "{region: a, port: 6443}", ADMITTED),
        ],
    );
}

#[test]
fn a_class_cannot_rotate_a_template_whose_webhook_refuses_the_dry_run() {
    let old = Objects(serde_json::from_str(&json!(fleet().0).to_string().replace("AWSMachine", "GCPMachine")).unwrap());
    let variable = json!([{"name": "instanceType", "value": "m6i.2xlarge"}]);
    let report = between(&old, &old.set("Cluster/", &format!("{WORKERS}.0.variables.overrides"), variable));
    assert_eq!((moves(&report), complaints(&report)), ("web held 2".into(), vec!["generated-object-refused"]));
}

#[test]
fn a_cluster_template_is_refused_in_place_unless_its_provider_admits_that() {
    let refusing = "AWS Azure GCP GCPManaged VSphere OpenStack Hetzner Docker Dev";
    for (providers, expected) in [(refusing, REFUSED), ("AzureManaged Metal3 Proxmox", ADMITTED)] {
        for provider in providers.split(' ') {
            let updates = [("region", "a", "b", expected), ("region", "a", "a", ADMITTED)];
            assert_updates(&format!("{provider}ClusterTemplate"), "spec.template.spec", &updates);
        }
    }
}

#[test]
fn the_templates_of_a_class_admit_their_defaults_and_the_fields_that_are_not_fixed() {
    for (kind, update) in [
        ("AWSClusterTemplate", ("network.vpc.subnetSchema", "null", "PreferPrivate", ADMITTED)),
        ("AWSClusterTemplate", ("network.vpc.subnetSchema", "null", "PreferPublic", REFUSED)),
        (
            "AzureClusterTemplate",
            ("networkSpec.subnets", "[{role: node, cidrBlocks: [a]}]", "[{role: node}]", ADMITTED),
        ),
        ("AzureManagedControlPlaneTemplate", ("location", "a", "b", REFUSED)),
        ("AzureManagedControlPlaneTemplate", ("additionalTags.team", "a", "b", ADMITTED)),
        ("AzureManagedMachinePoolTemplate", ("sku", "a", "b", REFUSED)),
        ("GCPManagedControlPlaneTemplate", ("project", "a", "b", REFUSED)),
        ("GCPManagedMachinePoolTemplate", ("machineType", "a", "b", REFUSED)),
        ("GCPManagedMachinePoolTemplate", ("imageType", "a", "b", ADMITTED)),
    ] {
        assert_updates(kind, "spec.template.spec", &[update]);
    }
}
