use super::samples;
use crate::load::api::kubeadm_spec::as_go_reads;
use crate::load::api::version::ApiVersion::{V1Beta1, V1Beta2};
use crate::testing::yaml;

#[test]
fn two_spellings_are_equal_only_where_go_cannot_tell_them_apart() {
    // The two spellings, and whether they are equal in v1beta1 and in v1beta2.
    let rows = [
        ("{files: []}", "{}", true, true),
        ("{files: null}", "{}", true, true),
        ("{format: ''}", "{}", true, true),
        ("{ntp: {}}", "{}", false, true),
        ("{ntp: {enabled: false}}", "{ntp: {}}", false, false),
        ("{verbosity: 0}", "{}", false, false),
        ("{files: [{path: a, append: false}]}", "{files: [{path: a}]}", true, false),
        ("{users: [{name: a, shell: ''}]}", "{users: [{name: a}]}", false, true),
        ("{joinConfiguration: {controlPlane: {}}}", "{joinConfiguration: {}}", false, false),
        ("{initConfiguration: {nodeRegistration: {taints: []}}}", "{initConfiguration: {}}", false, false),
        ("{clusterConfiguration: {apiServer: {certSANs: []}}}", "{clusterConfiguration: {}}", true, true),
        ("{clusterConfiguration: {featureGates: {A: false}}}", "{clusterConfiguration: {}}", false, false),
        ("{preKubeadmCommands: [a, b]}", "{preKubeadmCommands: [b, a]}", false, false),
        ("{preKubeadmCommands: ['']}", "{}", false, false),
        ("{fieldOfTheFuture: false}", "{}", false, false),
        (
            "{joinConfiguration: {discovery: {timeout: 4m}}}",
            "{joinConfiguration: {discovery: {timeout: 240s}}}",
            true,
            false,
        ),
        (
            "{initConfiguration: {bootstrapTokens: [{expires: '2030-01-01T01:00:00+01:00'}]}}",
            "{initConfiguration: {bootstrapTokens: [{expires: '2030-01-01T00:00:00Z'}]}}",
            true,
            true,
        ),
    ];
    for (one, other, in_v1beta1, in_v1beta2) in rows {
        for (version, is_equal) in [(V1Beta1, in_v1beta1), (V1Beta2, in_v1beta2)] {
            let mut specs = [yaml(one), yaml(other)];
            specs.iter_mut().for_each(|spec| as_go_reads(spec, version));
            assert_eq!(specs[0] == specs[1], is_equal, "{one} and {other} in {version:?}");
        }
    }
}

#[test]
fn a_spec_without_zeros_is_canonical_and_spelling_out_zeros_does_not_change_its_meaning() {
    for version in [V1Beta1, V1Beta2] {
        for (shape, object) in samples::objects(version, 10) {
            let mut spec = object["spec"].clone();
            if version == V1Beta1 {
                shape.spell_out_v1beta1(&mut spec);
            }
            shape.canonicalise(&mut spec, version);
            assert_eq!(spec, object["spec"]);
        }
    }
}
