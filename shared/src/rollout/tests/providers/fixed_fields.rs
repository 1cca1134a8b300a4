//! More of the updates that providers' own tests put to their webhooks. Each object is `retail/shop`.

use super::object;
use super::webhooks::{ADMITTED, REFUSED, assert_updates, is_refused};

#[test]
fn a_generated_name_can_be_spelled_out_or_left_out_and_no_other_can() {
    assert_updates(
        "GCPManagedControlPlane",
        "spec",
        &[
            ("clusterName", "null", "retail-shop", ADMITTED),
            ("clusterName", "null", "capg-1x2y", ADMITTED),
            ("clusterName", "retail-shop", "null", ADMITTED),
            ("clusterName", "null", "shop", REFUSED),
            ("clusterName", "shop", "null", REFUSED),
        ],
    );
    assert_updates(
        "AWSManagedControlPlane",
        "spec",
        &[
            ("eksClusterName", "null", "retail_shop", ADMITTED),
            ("eksClusterName", "retail_till", "retail_till", ADMITTED),
            ("eksClusterName", "retail_till", "null", REFUSED),
        ],
    );
    assert_updates(
        "AWSManagedMachinePool",
        "spec",
        &[("eksNodegroupName", "null", "retail_shop", ADMITTED), ("eksNodegroupName", "null", "shop", REFUSED)],
    );
    assert_updates(
        "AzureManagedControlPlane",
        "spec",
        &[
            ("dnsPrefix", "null", "shop", ADMITTED),
            ("dnsPrefix", "null", "till", REFUSED),
            ("dnsPrefix", "till", "till", ADMITTED),
            ("dnsPrefix", "null", "null", ADMITTED),
            ("virtualNetwork", "{name: till}", "null", REFUSED),
            ("virtualNetwork", "null", "{name: till}", REFUSED),
            ("virtualNetwork", "{name: till}", "{name: till}", ADMITTED),
        ],
    );
}

#[test]
fn aws_admits_what_stays_as_it_is() {
    assert_updates(
        "AWSManagedControlPlane",
        "spec",
        &[
            ("version", "v1.33", "v1.33", ADMITTED),
            ("accessConfig", "{authenticationMode: api}", "{authenticationMode: api}", ADMITTED),
            ("encryptionConfig", "{provider: a}", "{provider: a}", ADMITTED),
        ],
    );
    assert_updates(
        "AWSCluster",
        "spec",
        &[
            ("controlPlaneLoadBalancer.healthCheckProtocol", "TCP", "TCP", ADMITTED),
            ("controlPlaneLoadBalancer.targetGroupIPType", "ipv4", "ipv4", ADMITTED),
        ],
    );
    assert_updates("AWSMachinePool", "spec", &[("additionalTags", "{a: b}", "{a: b, c: d}", ADMITTED)]);
}

#[test]
fn aks_lets_a_security_feature_be_switched_off_but_not_removed() {
    assert_updates(
        "AzureManagedControlPlane",
        "spec",
        &[
            ("securityProfile.defender", "null", "{securityMonitoring: {enabled: true}}", ADMITTED),
            (
                "securityProfile.defender",
                "{securityMonitoring: {enabled: true}}",
                "{securityMonitoring: {enabled: false}}",
                ADMITTED,
            ),
            ("securityProfile", "{defender: {securityMonitoring: {enabled: true}}}", "null", REFUSED),
            ("securityProfile.workloadIdentity", "null", "{enabled: true}", ADMITTED),
            ("securityProfile.workloadIdentity.enabled", "true", "false", ADMITTED),
            ("securityProfile", "{workloadIdentity: {enabled: true}}", "null", REFUSED),
            ("securityProfile.azureKeyVaultKms", "null", "{enabled: true, keyID: a}", ADMITTED),
            ("securityProfile.azureKeyVaultKms.keyVaultNetworkAccess", "Public", "Private", ADMITTED),
            ("securityProfile.azureKeyVaultKms.enabled", "true", "false", ADMITTED),
            ("securityProfile", "{azureKeyVaultKms: {enabled: true}}", "null", REFUSED),
            ("securityProfile.imageCleaner", "null", "{enabled: true}", ADMITTED),
            ("securityProfile.imageCleaner.intervalHours", "24", "48", ADMITTED),
            ("securityProfile.imageCleaner.enabled", "true", "false", ADMITTED),
            ("securityProfile", "{imageCleaner: {enabled: false}}", "null", REFUSED),
        ],
    );
}

#[test]
fn aks_fixes_these_fields_once_they_are_set() {
    assert_updates(
        "AzureManagedControlPlane",
        "spec",
        &[
            ("sshPublicKey", "a", "a", ADMITTED),
            ("addonProfiles", "null", "[{name: a, enabled: true}]", ADMITTED),
            (
                "aadProfile",
                "{managed: true, adminGroupObjectIDs: [a]}",
                "{managed: true, adminGroupObjectIDs: []}",
                REFUSED,
            ),
            ("disableLocalAccounts", "true", "false", REFUSED),
            ("disableLocalAccounts", "false", "null", REFUSED),
            ("oidcIssuerProfile.enabled", "false", "false", ADMITTED),
            ("oidcIssuerProfile.enabled", "true", "true", ADMITTED),
            ("fleetsMember.name", "a", "b", REFUSED),
            (
                "extensions",
                "[{name: a, configurationSettings: {b: c}}]",
                "[{name: a, configurationSettings: {b: d}}]",
                ADMITTED,
            ),
            ("extensions", "[{name: a, extensionType: b}]", "[{name: a, extensionType: c}]", REFUSED),
            ("extensions", "[{name: a, version: v1}]", "[{name: b, version: v2}]", ADMITTED),
        ],
    );
    for (old, new, expected) in [
        ("{networkPolicy: azure}", "{networkPolicy: azure, networkPluginMode: overlay}", REFUSED),
        ("{}", "{networkPluginMode: overlay}", ADMITTED),
        (
            "{networkPolicy: azure, networkPluginMode: overlay}",
            "{networkPolicy: azure, networkPluginMode: overlay}",
            ADMITTED,
        ),
        ("{aadProfile: {managed: true}}", "{aadProfile: {managed: true}, disableLocalAccounts: true}", ADMITTED),
    ] {
        let [old, new] = [old, new].map(|spec| object("AzureManagedControlPlane", spec));
        assert_eq!(is_refused(&old, &new), expected, "{new:?}");
    }
    assert_updates(
        "AzureManagedMachinePool",
        "spec",
        &[
            ("maxPods", "30", "30", ADMITTED),
            ("osDiskType", "Managed", "Managed", ADMITTED),
            ("enableUltraSSD", "true", "true", ADMITTED),
            ("enableNodePublicIP", "true", "true", ADMITTED),
            ("subnetName", "a", "a", ADMITTED),
        ],
    );
}

#[test]
fn azure_fixes_these_fields_of_a_scale_set_once_they_are_set() {
    assert_updates(
        "AzureMachinePool",
        "spec",
        &[
            ("template.sshPublicKey", "a", "b", ADMITTED),
            ("systemAssignedIdentityRole.name", "a", "a", ADMITTED),
            ("systemAssignedIdentityRole.name", "a", "b", REFUSED),
            ("strategy.rollingUpdate", "{maxSurge: 1}", "{maxSurge: 0, maxUnavailable: 1}", ADMITTED),
            ("template.networkInterfaces", "[{subnetName: a}]", "[{subnetName: b}]", ADMITTED),
            ("template.disableVMBootstrapExtension", "null", "true", ADMITTED),
            ("template.disableVMBootstrapExtension", "null", "false", ADMITTED),
            ("template.disableVMBootstrapExtension", "true", "true", ADMITTED),
            ("template.disableVMBootstrapExtension", "true", "false", REFUSED),
            ("template.disableVMBootstrapExtension", "true", "null", REFUSED),
        ],
    );
    assert_updates(
        "AzureCluster",
        "spec",
        &[
            ("networkSpec.apiServerLB.availabilityZones", "[a, b]", "[a, b]", ADMITTED),
            ("networkSpec.vnet", "{name: a, resourceGroup: b}", "{name: a, resourceGroup: b}", ADMITTED),
            ("networkSpec.vnet", "{name: a}", "{name: a}", ADMITTED),
        ],
    );
}

#[test]
fn gcp_and_openstack_fix_these_fields_of_a_cluster() {
    assert_updates(
        "GCPManagedCluster",
        "spec",
        &[
            ("additionalLabels", "null", "{team: a}", ADMITTED),
            ("project", "a", "b", REFUSED),
            ("region", "a", "b", REFUSED),
            ("credentialsRef.name", "a", "b", REFUSED),
        ],
    );
    assert_updates("GCPManagedMachinePool", "spec", &[("diskSizeGb", "20", "20", ADMITTED)]);
    assert_updates(
        "GCPClusterTemplate",
        "spec",
        &[("template.spec.region", "a", "a", ADMITTED), ("template.spec.region", "a", "b", REFUSED)],
    );
    assert_updates(
        "OpenStackCluster",
        "spec",
        &[
            ("managedSecurityGroups", "null", "{}", ADMITTED),
            ("managedSecurityGroups", "{}", "null", REFUSED),
            ("managedSecurityGroups.allowAllInClusterTraffic", "true", "false", ADMITTED),
        ],
    );
}
