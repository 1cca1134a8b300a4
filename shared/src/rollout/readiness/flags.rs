//! Flags and feature gates in a configuration that its version of Kubernetes refuses.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::cloud;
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
const RKE2_CLOUD: &str = "serverConfig.cloudProviderName";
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
    /// In the configuration.
    path: FieldPath,
    name: &'a str,
    value: &'a str,
}

/// A setting that a component refuses.
struct Refused<'a> {
    argument: &'a Argument<'a>,
    setting: Setting,
    name: &'a str,
    /// The first minor release that does.
    from: u64,
}

pub(super) fn find(configuration: &Configuration, version: &str, duty: Duty) -> Vec<Obstacle> {
    let Some(version) = KubernetesVersion::parse_tolerant(version) else { return Vec::new() };
    let is_run = |place: &str, component: Component| match duty {
        Duty::StartControlPlane => true,
        Duty::JoinControlPlane => place != INIT_KUBELET,
        Duty::Work => place != INIT_KUBELET && component == Kubelet,
    };
    let mut found = Vec::new();
    // Several components get this one, and the first that refuses it speaks for all.
    let mut implied = implied_cloud(configuration);
    for &(provider, place, component) in PLACES {
        if !configuration.is_of(provider) || !is_run(place, component) {
            continue;
        }
        let written = arguments(configuration.value(), place);
        let mut refused = refusals(component, &written, version.minor());
        let inherited = implied.as_ref().filter(|_| written.iter().all(|it| it.name != cloud::FLAG));
        let inherited = inherited.and_then(|it| cloud_refusal(component, it, &written, version.minor()));
        let is_told = inherited.is_some();
        refused.extend(inherited);
        found.extend(refused.into_iter().map(|it| obstacle(configuration, duty, (place, component), it)));
        implied = implied.filter(|_| !is_told);
    }
    found
}

/// An argument that a component is given has the last word over it.
fn implied_cloud(configuration: &Configuration) -> Option<Argument<'_>> {
    let value = cloud::of_rke2(configuration.value().str_at(RKE2_CLOUD)).filter(|_| configuration.is_of("RKE2"))?;
    Some(Argument { path: FieldPath::of(RKE2_CLOUD), name: cloud::FLAG, value })
}

fn refusals<'a>(component: Component, arguments: &'a [Argument<'a>], minor: u64) -> Vec<Refused<'a>> {
    // A gate's lock follows the emulated version.
    let is_emulating = arguments.iter().any(|argument| argument.name == "emulated-version");
    let mut refused = Vec::new();
    for argument in arguments {
        for (setting, name) in settings(component, argument, minor) {
            let is_waived = is_emulating && matches!(setting, Setting::GateSetTo(_));
            let from = refused_from(setting, name).filter(|from| *from <= minor && !is_waived);
            refused.extend(from.map(|from| Refused { argument, setting, name, from }));
        }
    }
    let chosen = arguments.iter().rfind(|argument| argument.name == cloud::FLAG);
    refused.extend(chosen.and_then(|it| cloud_refusal(component, it, arguments, minor)));
    refused
}

fn cloud_refusal<'a>(
    component: Component,
    argument: &'a Argument<'a>,
    others: &[Argument],
    minor: u64,
) -> Option<Refused<'a>> {
    let is_off = |gate: &str| {
        others.iter().flat_map(|it| settings(component, it, minor)).any(|it| it == (Setting::GateSetTo(false), gate))
    };
    let (setting, from) = cloud::refusal(component, argument.value, minor, &is_off)?;
    Some(Refused { argument, setting, name: argument.value, from })
}

fn obstacle(configuration: &Configuration, duty: Duty, place: (&str, Component), refused: Refused) -> Obstacle {
    let (component, Refused { argument, setting, name, from }) = (place.1, refused);
    let (fault, help) = in_words(component, setting, name, from);
    let unless = match (component, setting) {
        (Kubelet, Setting::GatedCloudProvider) => Some("its configuration file turns that gate off"),
        // A command or a patch that takes out a cloud provider names the flag.
        _ if argument.name == cloud::FLAG => unless(configuration, duty, place, cloud::FLAG),
        _ => unless(configuration, duty, place, name),
    };
    let (cause, path) = (Cause::Setting(component, setting, name.into()), configuration.at.join(&argument.path));
    Obstacle { unless, ..Obstacle::new(cause, &configuration.object, path, fault, help) }
}

/// Providers write them as a map, as a list of names and values, or as a list of `name=value`.
fn arguments<'a>(configuration: &'a Value, place: &str) -> Vec<Argument<'a>> {
    let (written, at) = (configuration.at(place), FieldPath::of(place));
    let of_map = written.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let of_map = of_map.map(|(name, value)| (at.key(name), name.as_str(), value.as_str().unwrap_or_default()));
    let of_list = written.as_array().into_iter().flatten().enumerate().map(|(index, item)| match item.as_str() {
        Some(text) => {
            let (name, value) = text.split_once('=').unwrap_or((text, ""));
            (at.index(index), name, value)
        }
        None => (at.key(item.str_at("name")), item.str_at("name"), item.str_at("value")),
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
    let gates = || cloud::API_SERVER_GATES.join(" and ");
    let (refused, remedy) = match setting {
        Setting::Flag(_) => (format!("has no flag --{name}"), format!("remove the argument {name}")),
        Setting::AdmissionPlugin => (format!("has no admission plugin {name}"), format!("remove the plugin {name}")),
        Setting::CloudProvider => (format!("has no built-in cloud provider {name}"), TO_EXTERNAL.into()),
        Setting::GatedCloudProvider if component == ApiServer => {
            (format!("refuses the cloud provider {name} unless the gates {} are off", gates()), TO_EXTERNAL.into())
        }
        Setting::GatedCloudProvider => {
            (format!("refuses the cloud provider {name} under the gate DisableCloudProviders"), TO_EXTERNAL.into())
        }
        Setting::ExternalCloud => (
            format!("refuses the cloud provider {name} unless the gates {} are on", gates()),
            "remove those gates".into(),
        ),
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
