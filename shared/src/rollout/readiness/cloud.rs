//! The values of `--cloud-provider` that a component refuses.

use std::ops::RangeInclusive;

use super::removed::{Component, Setting, refused_from};

pub(super) const FLAG: &str = "cloud-provider";
const GATE: &str = "DisableCloudProviders";
/// kube-apiserver wants both off for a built-in provider, and both on for an external one.
pub(super) const API_SERVER_GATES: [&str; 2] = [GATE, "DisableKubeletCloudCredentialProviders"];
/// Before these it takes any value, and after them it has no such flag.
const CHECKED_BY_API_SERVER: RangeInclusive<u64> = 29..=32;

/// With the first minor release that refuses it. `is_off` tells whether the component's arguments turn a gate off.
pub(super) fn refusal(
    component: Component,
    cloud: &str,
    minor: u64,
    is_off: &dyn Fn(&str) -> bool,
) -> Option<(Setting, u64)> {
    let refused_as = |setting| Some((setting, refused_from(setting, cloud).filter(|from| *from <= minor)?));
    let (gone, gated) = (refused_as(Setting::CloudProvider), refused_as(Setting::GatedCloudProvider));
    match component {
        Component::ControllerManager | Component::Kubelet => gone.or(gated.filter(|_| !is_off(GATE))),
        Component::ApiServer if CHECKED_BY_API_SERVER.contains(&minor) => {
            let first = *CHECKED_BY_API_SERVER.start();
            match (cloud, gone, gated) {
                ("", ..) => None,
                ("external", ..) => API_SERVER_GATES.into_iter().any(is_off).then_some((Setting::ExternalCloud, first)),
                (_, Some((setting, from)), _) => Some((setting, from.max(first))),
                (_, _, Some(_)) => gated.filter(|_| !API_SERVER_GATES.into_iter().all(is_off)),
                _ => Some((Setting::CloudProvider, first)),
            }
        }
        _ => None,
    }
}

/// What RKE2 passes to its components for a `cloudProviderName`.
pub(super) fn of_rke2(name: &str) -> Option<&str> {
    match name {
        "" | "aws" => None,
        "rancher-vsphere" | "harvester" | "ovirt" => Some("external"),
        _ => Some(name),
    }
}
