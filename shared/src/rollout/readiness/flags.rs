//! Flags and feature gates in a configuration that its version of Kubernetes refuses.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::obstacle::{Cause, Configuration, Obstacle};
use super::removed::Component::{self, ApiServer, ControllerManager, Kubeadm, Kubelet, Scheduler};
use super::removed::{Setting, refused_from};
use crate::base::json::Json;
use crate::load::model::KubernetesVersion;

/// What the new Machines do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Duty {
    StartControlPlane,
    JoinControlPlane,
    Work,
}

const INIT_KUBELET: &str = "initConfiguration.nodeRegistration.kubeletExtraArgs";
const TO_EXTERNAL: &str = "run the cloud's own controller manager and set cloud-provider to external";

/// Where each provider's configuration has the arguments of a component, by the start of its kinds.
const PLACES: &[(&str, &str, Component)] = &[
    ("Kubeadm", "clusterConfiguration.apiServer.extraArgs", ApiServer),
    ("Kubeadm", "clusterConfiguration.controllerManager.extraArgs", ControllerManager),
    ("Kubeadm", "clusterConfiguration.scheduler.extraArgs", Scheduler),
    ("Kubeadm", "clusterConfiguration.featureGates", Kubeadm),
    ("Kubeadm", "joinConfiguration.nodeRegistration.kubeletExtraArgs", Kubelet),
    ("Kubeadm", INIT_KUBELET, Kubelet),
    ("RKE2", "serverConfig.kubeAPIServer.extraArgs", ApiServer),
    ("RKE2", "serverConfig.kubeControllerManager.extraArgs", ControllerManager),
    ("RKE2", "serverConfig.kubeScheduler.extraArgs", Scheduler),
    ("RKE2", "agentConfig.kubelet.extraArgs", Kubelet),
    ("KThrees", "serverConfig.kubeAPIServerArg", ApiServer),
    ("KThrees", "serverConfig.kubeControllerManagerArgs", ControllerManager),
    ("KThrees", "serverConfig.kubeSchedulerArgs", Scheduler),
    ("KThrees", "agentConfig.kubeletArgs", Kubelet),
    ("CK8s", "controlPlane.extraKubeAPIServerArgs", ApiServer),
    ("CK8s", "controlPlane.extraKubeControllerManagerArgs", ControllerManager),
    ("CK8s", "controlPlane.extraKubeSchedulerArgs", Scheduler),
    ("CK8s", "extraKubeletArgs", Kubelet),
    ("K0s", "k0s.spec.api.extraArgs", ApiServer),
    ("K0s", "k0s.spec.controllerManager.extraArgs", ControllerManager),
    ("K0s", "k0s.spec.scheduler.extraArgs", Scheduler),
];

struct Argument<'a> {
    /// Below the place.
    path: FieldPath,
    name: &'a str,
    value: &'a str,
}

pub(super) fn find(configuration: &Configuration, version: &str, duty: Duty) -> Vec<Obstacle> {
    let Some(version) = KubernetesVersion::parse_tolerant(version) else { return Vec::new() };
    let is_run = |place: &str, component: Component| match duty {
        Duty::StartControlPlane => true,
        Duty::JoinControlPlane => place != INIT_KUBELET,
        Duty::Work => place != INIT_KUBELET && component == Kubelet,
    };
    let mut found = Vec::new();
    for &(provider, place, component) in PLACES {
        if !configuration.is_of(provider) || !is_run(place, component) {
            continue;
        }
        let arguments = arguments(configuration.value().at(place));
        let is_emulating = arguments.iter().any(|argument| argument.name == "emulated-version");
        let is_waived = |setting| match setting {
            // A gate's lock follows the emulated version.
            Setting::GateSetTo(_) => is_emulating,
            Setting::GatedCloudProvider => (arguments.iter().flat_map(|it| settings(component, it, version.minor())))
                .any(|it| it == (Setting::GateSetTo(false), "DisableCloudProviders")),
            _ => false,
        };
        for argument in &arguments {
            for (setting, name) in settings(component, argument, version.minor()) {
                if is_waived(setting) {
                    continue;
                }
                let Some(minor) = refused_from(setting, name).filter(|minor| *minor <= version.minor()) else {
                    continue;
                };
                let path = configuration.at.fields(place).join(&argument.path);
                let (fault, help) = in_words(component, setting, name, minor);
                let cause = Cause::Setting(component, setting, name.into());
                // A command or a patch that takes out a cloud provider names the flag.
                let is_value = matches!(setting, Setting::CloudProvider | Setting::GatedCloudProvider);
                let unless = match (component, setting) {
                    (Kubelet, Setting::GatedCloudProvider) => Some("its configuration file turns that gate off"),
                    _ => unless(configuration, duty, (place, component), if is_value { argument.name } else { name }),
                };
                found.push(Obstacle { unless, ..Obstacle::new(cause, &configuration.object, path, fault, help) });
            }
        }
    }
    found
}

/// Providers write them as a map, as a list of names and values, or as a list of `name=value`.
fn arguments(written: &Value) -> Vec<Argument<'_>> {
    let of_map = written.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let of_map =
        of_map.map(|(name, value)| (FieldPath::root().key(name), name.as_str(), value.as_str().unwrap_or_default()));
    let of_list = written.as_array().into_iter().flatten().enumerate().map(|(index, item)| match item.as_str() {
        Some(text) => {
            let (name, value) = text.split_once('=').unwrap_or((text, ""));
            (FieldPath::root().index(index), name, value)
        }
        None => (FieldPath::root().key(item.str_at("name")), item.str_at("name"), item.str_at("value")),
    });
    of_map
        .chain(of_list)
        .map(|(path, name, value)| Argument { path, name: name.trim_start_matches('-'), value })
        .collect()
}

/// All that an argument asks of its component.
fn settings<'a>(component: Component, argument: &Argument<'a>, minor: u64) -> Vec<(Setting, &'a str)> {
    let items = argument.value.split(',').map(str::trim);
    match (component, argument.name) {
        (Kubeadm, gate) => vec![(Setting::KubeadmGate, gate)],
        (ApiServer, "enable-admission-plugins" | "disable-admission-plugins") => {
            items.map(|plugin| (Setting::AdmissionPlugin, plugin)).collect()
        }
        (ControllerManager | Kubelet, "cloud-provider") => {
            let is_gone = refused_from(Setting::CloudProvider, argument.value).is_some_and(|from| from <= minor);
            vec![(if is_gone { Setting::CloudProvider } else { Setting::GatedCloudProvider }, argument.value)]
        }
        (_, "feature-gates") => items.filter_map(|item| item.split_once('=')).map(|it| gate(it, minor)).collect(),
        (_, flag) => vec![(Setting::Flag(component), flag)],
    }
}

/// Its value counts only while the gate is known.
fn gate<'a>((name, value): (&'a str, &str), minor: u64) -> (Setting, &'a str) {
    let name = name.trim().trim_start_matches("kube:");
    let is_on = ["1", "t", "true"].iter().any(|word| value.trim().eq_ignore_ascii_case(word));
    let is_gone = refused_from(Setting::Gate, name).is_some_and(|from| from <= minor);
    (if is_gone { Setting::Gate } else { Setting::GateSetTo(is_on) }, name)
}

/// The fault, and its remedy.
fn in_words(component: Component, setting: Setting, name: &str, minor: u64) -> (String, String) {
    let (refused, remedy) = match setting {
        Setting::Flag(_) => (format!("has no flag --{name}"), format!("remove the argument {name}")),
        Setting::AdmissionPlugin => (format!("has no admission plugin {name}"), format!("remove the plugin {name}")),
        Setting::CloudProvider => (format!("has no built-in cloud provider {name}"), TO_EXTERNAL.into()),
        Setting::GatedCloudProvider => {
            (format!("refuses the cloud provider {name} under the gate DisableCloudProviders"), TO_EXTERNAL.into())
        }
        Setting::Gate | Setting::KubeadmGate => {
            (format!("has no feature gate {name}"), format!("remove the gate {name}"))
        }
        Setting::GateSetTo(value) => {
            (format!("refuses the feature gate {name}={value}"), format!("remove the gate {name}"))
        }
    };
    (format!("{component} {refused} from v1.{minor} on"), format!("{remedy}, at the latest together with the upgrade"))
}

/// A Machine's version is that of its kubelet and its kubeadm, as it is that of the control plane's images.
fn unless(
    configuration: &Configuration,
    duty: Duty,
    (place, component): (&str, Component),
    name: &str,
) -> Option<&'static str> {
    let (spec, is_first) = (configuration.value(), duty == Duty::StartControlPlane);
    match component {
        _ if configuration.is_of("RKE2") => None,
        _ if !configuration.is_of("Kubeadm") => Some("the distribution's own build accepts it"),
        Kubeadm if !is_first => Some("kubeadm lets a joining node pass"),
        Kubelet if is_first && place != INIT_KUBELET => Some("it is the first, which joins nothing"),
        _ if may_be_edited_away(spec, name) => Some("the command that names it takes it out"),
        Kubeadm | Kubelet => None,
        _ => may_be_patched_away(spec, name).then_some("a kubeadm patch takes it out"),
    }
}

/// As with `sed -i /NAME/d /run/kubeadm/*.yaml`, which lets one template serve several versions.
fn may_be_edited_away(spec: &Value, name: &str) -> bool {
    let commands = ["bootCommands", "preKubeadmCommands"].into_iter().flat_map(|list| spec.items_at(list));
    let scripts = spec.items_at("files").iter().map(|file| file.str_at("content")).filter(|it| it.starts_with("#!"));
    let names_it =
        |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|it| it.trim_matches('-') == name);
    commands.filter_map(Value::as_str).chain(scripts).any(|text| text.contains("sed ") && names_it(text))
}

/// By a patch that names it, or by those of the node image.
fn may_be_patched_away(spec: &Value, name: &str) -> bool {
    let directory = spec.str_at("joinConfiguration.patches.directory");
    let files = spec.items_at("files").iter();
    let patches: Vec<_> = files.filter(|file| file.str_at("path").starts_with(directory)).collect();
    !directory.is_empty() && (patches.is_empty() || patches.iter().any(|it| it.str_at("content").contains(name)))
}
