//! What a controller is started with, read as the kubelet expands it and as Go's pflag parses it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::base::json::{Json, strings};
use crate::base::release::{Behaviour, Release};

const FEATURE_GATES: &str = "feature-gates";
const PREFLIGHT_CHECKS: &str = "machineset-preflight-checks";

/// The starts of flags that say how a controller runs, and not what it decides.
const TUNING_FLAGS: &str = "v= vmodule= log leader-elect kube-api- sync-period= diagnostics- insecure-diagnostics \
    metrics- profiler- health-addr= tls-";
/// The same of feature gates, and those that a release lists at the value that they had before it.
const TUNING_GATES: &str = "PriorityQueue= ReconcilerRateLimiting= ClusterResourceSet= MachineTaintPropagation= \
    MachineWaitForVolumeDetachConsiderVolumeAttachments= InPlaceUpdates=false";

pub(crate) const PREFLIGHT_GATE: &str = "MachineSetPreflightChecks";

/// The variables by which a release's components set the gates that hold Machines.
const GATE_VARIABLES: [(&str, &str); 2] =
    [("EXP_MACHINE_SET_PREFLIGHT_CHECKS", PREFLIGHT_GATE), ("EXP_RUNTIME_SDK", "RuntimeSDK")];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Setting<T> {
    #[default]
    Unset,
    Is(T),
    /// It hangs on a variable that the input does not give, or is written so that the controller would not start.
    Unreadable,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ControllerFlags {
    gates: BTreeMap<String, Setting<bool>>,
    /// What a gate is that no readable entry names.
    other_gates: Setting<bool>,
    /// The checks that MachineSets run, among which may be `All`.
    pub preflight_checks: Setting<BTreeSet<String>>,
    /// Whether only an operator's settings were seen, and not the container that it makes.
    pub is_partial: bool,
}

impl ControllerFlags {
    pub fn of(container: &Value) -> Self {
        let words = container.items_at("command").iter().chain(container.items_at("args"));
        let mut words = words.map(|word| expand(word.as_str().unwrap_or_default(), container.items_at("env")));
        let mut flags = Self::default();
        while let Some(word) = words.next() {
            if word == "--" {
                break;
            }
            let Some((name, value)) = split_flag(&word) else {
                flags.note_other_word(&word);
                continue;
            };
            let mut value = || value.map(String::from).or_else(|| words.next()).unwrap_or_default();
            match name.as_str() {
                FEATURE_GATES => flags.set_gates(&value()),
                PREFLIGHT_CHECKS => flags.add_preflight_checks(&value()),
                name if has_variable(name) => flags.lose_all(),
                _ => {}
            }
        }
        flags
    }

    /// What the spec of an operator's provider object makes of the flags of the container, if that is seen.
    pub fn of_operator(spec: &Value, container: Option<Self>) -> Self {
        let mut flags = container.unwrap_or_else(|| Self::of_components(spec));
        let managers = spec.items_at("deployment.containers").iter().filter(|it| it["name"] == "manager");
        managers.for_each(|manager| flags.replace(&manager["args"]));
        for (gate, is_on) in spec.at("manager.featureGates").as_object().into_iter().flatten() {
            flags.gates.insert(gate.clone(), is_on.as_bool().map_or(Setting::Unreadable, Setting::Is));
        }
        flags.replace(spec.at("manager.additionalArgs"));
        flags
    }

    /// What variables and patches do to the components that an operator fetches.
    fn of_components(spec: &Value) -> Self {
        let mut flags = Self { is_partial: true, ..Self::default() };
        for (variable, gate) in GATE_VARIABLES {
            if let Some(value) = spec["variables"][variable].as_str() {
                flags.gates.insert(gate.into(), parse_bool(value));
            }
        }
        for patch in spec.items_at("manifestPatches").iter().chain(spec.items_at("patches")) {
            flags.note_other_word(&patch.to_string());
        }
        flags
    }

    /// `arguments` map flags to their values.
    fn replace(&mut self, arguments: &Value) {
        for (flag, value) in strings(arguments) {
            match flag.trim_start_matches('-').replace('_', "-").as_str() {
                FEATURE_GATES => self.set_gates(value),
                PREFLIGHT_CHECKS => {
                    self.preflight_checks = Setting::Unset;
                    self.add_preflight_checks(value);
                }
                _ => {}
            }
        }
    }

    /// A gate that is named counts for more than `AllAlpha` and `AllBeta`, wherever they stand.
    pub fn gate(&self, name: &str, release: Release) -> Setting<bool> {
        let is_beta = match name {
            "MachinePool" => true,
            PREFLIGHT_GATE => release.has(Behaviour::PreflightChecksOnByDefault),
            _ => false,
        };
        match (self.gates.get(name), self.other_gates) {
            (Some(named), _) => *named,
            (None, Setting::Unreadable) => Setting::Unreadable,
            (None, _) => self.gates.get(if is_beta { "AllBeta" } else { "AllAlpha" }).copied().unwrap_or_default(),
        }
    }

    pub fn turn_off(&mut self, gate: &str) {
        self.gates.insert(gate.into(), Setting::Is(false));
    }

    fn set_gates(&mut self, list: &str) {
        // The first flag with one of these leaves no gate unset for a later one to set.
        let settled: Vec<_> = ["AllAlpha", "AllBeta"].into_iter().filter(|all| self.gates.contains_key(*all)).collect();
        for entry in list.split(',').filter(|entry| !entry.is_empty()) {
            match entry.split_once('=') {
                Some((name, _)) if settled.contains(&name.trim()) => {}
                Some((name, value)) if !has_variable(name) => {
                    self.gates.insert(name.trim().into(), parse_bool(value.trim()));
                }
                _ => self.lose_gates(),
            }
        }
    }

    /// The first use of the flag replaces its default, and each further one adds to it.
    fn add_preflight_checks(&mut self, list: &str) {
        let names = list.split(',').map(|name| name.trim_matches('"')).filter(|name| !name.is_empty());
        let is_readable = names.clone().all(|name| name.chars().all(|it| it.is_ascii_alphabetic()));
        match &mut self.preflight_checks {
            _ if !is_readable => self.preflight_checks = Setting::Unreadable,
            Setting::Unset => self.preflight_checks = Setting::Is(names.map(String::from).collect()),
            Setting::Is(checks) => checks.extend(names.map(String::from)),
            Setting::Unreadable => {}
        }
    }

    /// A variable may stand for any flag, and a shell's script may pass some on.
    fn note_other_word(&mut self, word: &str) {
        let spelled = word.replace('_', "-");
        if word.starts_with('$') || [FEATURE_GATES, PREFLIGHT_CHECKS].iter().any(|flag| spelled.contains(flag)) {
            self.lose_all();
        }
    }

    fn lose_gates(&mut self) {
        self.gates.clear();
        self.other_gates = Setting::Unreadable;
    }

    fn lose_all(&mut self) {
        self.lose_gates();
        self.preflight_checks = Setting::Unreadable;
    }
}

/// Leaves a container only the arguments that decide something, with one for each gate.
pub(crate) fn drop_tuning(container: &mut Value) {
    let starts_with_any = |text: &str, starts: &str| starts.split_whitespace().any(|start| text.starts_with(start));
    let mut deciding = Vec::new();
    for argument in container.items_at("args") {
        match argument.as_str().and_then(split_flag) {
            Some((name, Some(list))) if name == FEATURE_GATES => {
                let mut gates: Vec<_> = list.split(',').map(str::trim).collect();
                gates.retain(|gate| !starts_with_any(gate, TUNING_GATES));
                gates.sort_by_key(|gate| gate.split('=').next());
                deciding.extend(gates.into_iter().map(|gate| Value::from(format!("--{FEATURE_GATES}={gate}"))));
            }
            Some((name, _)) if name.ends_with("-concurrency") || starts_with_any(&format!("{name}="), TUNING_FLAGS) => {
            }
            _ => deciding.push(argument.clone()),
        }
    }
    container.set_at("args", deciding.into());
}

/// A flag's name in its usual spelling, and its value if that is in the same word.
fn split_flag(word: &str) -> Option<(String, Option<&str>)> {
    let flag = word.strip_prefix("--")?;
    let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    Some((name.replace('_', "-"), value))
}

/// Go's `strconv.ParseBool`.
fn parse_bool(text: &str) -> Setting<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Setting::Is(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Setting::Is(false),
        _ => Setting::Unreadable,
    }
}

/// The kubelet's `$(NAME)`, or clusterctl's `${NAME:=default}`, whose default need not be what was installed.
fn has_variable(text: &str) -> bool {
    text.contains('$')
}

/// Fills in each `$(NAME)` whose value the container spells out. The last entry of a name counts.
fn expand(word: &str, environment: &[Value]) -> String {
    let mut parts = word.split("$(");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        capi_check_go::budget::step();
        let filled = part.split_once(')').filter(|_| !expanded.ends_with('$')).and_then(|(name, rest)| {
            let entry = environment.iter().rfind(|entry| entry["name"] == name)?;
            entry["valueFrom"].is_null().then(|| [entry.str_at("value"), rest])
        });
        expanded.extend(filled.unwrap_or(["$(", part]));
    }
    expanded
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Setting::{Is, Unreadable, Unset};
    use super::{PREFLIGHT_GATE as GATE, *};

    fn flags(args: &str) -> ControllerFlags {
        let env = json!([
            {"name": "OFF", "value": "true"},
            {"name": "OFF", "value": "false"},
            {"name": "HIDDEN", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "gate"}}},
        ]);
        let args: Vec<_> = args.split(' ').map(|word| word.replace("GATE", GATE)).collect();
        ControllerFlags::of(&json!({"command": ["/manager"], "args": args, "env": env}))
    }

    #[test]
    fn gates_are_read_in_every_spelling() {
        for (args, expected) in [
            ("--leader-elect", Unset),
            ("--feature-gates=GATE=False", Is(false)),
            ("--feature-gates=RuntimeSDK=true,,GATE=0", Is(false)),
            ("--feature-gates GATE=f", Is(false)),
            ("--feature_gates=GATE=T", Is(true)),
            ("--feature-gates=GATE=true --feature-gates=GATE=false", Is(false)),
            ("--feature-gates=GATE=false --feature-gates=RuntimeSDK=true", Is(false)),
            ("-- --feature-gates=GATE=false", Unset),
            ("--feature-gates=AllBeta=false", Is(false)),
            ("--feature-gates=AllAlpha=false", Unset),
            ("--feature-gates=GATE=true,AllBeta=false", Is(true)),
            ("--feature-gates=AllBeta=false --feature-gates=AllBeta=true", Is(false)),
            ("--feature-gates=GATE=$(OFF)", Is(false)),
            ("--feature-gates=GATE=$$(OFF)", Unreadable),
            ("--feature-gates=GATE=$(HIDDEN)", Unreadable),
            ("--feature-gates=GATE=${EXP:=true}", Unreadable),
            ("--feature-gates=RuntimeSDK=${EXP:=true}", Unset),
            ("--feature-gates=GATE=no", Unreadable),
            ("--feature-gates=GATE=true,$(HIDDEN)", Unreadable),
            ("--feature-gates=$(HIDDEN),GATE=true", Is(true)),
            ("--feature-gates=GATE=true $(HIDDEN)", Unreadable),
            ("--diagnostics-address=${ADDRESS:=:8443}", Unset),
        ] {
            assert_eq!(flags(args).gate(GATE, Release::NEWEST), expected, "{args}");
        }
    }

    #[test]
    fn a_gate_follows_the_stage_that_it_has_in_the_release() {
        let old = "v1.8.0".parse().unwrap();
        assert_eq!(flags("--feature-gates=AllAlpha=true").gate(GATE, old), Is(true));
        assert_eq!(flags("--feature-gates=AllBeta=true").gate(GATE, old), Unset);
    }

    #[test]
    fn the_command_has_flags_too() {
        let gate = |command| ControllerFlags::of(&json!({"command": command})).gate("RuntimeSDK", Release::NEWEST);
        assert_eq!(gate(["/manager", "--feature-gates", "RuntimeSDK=1"]), Is(true));
        assert_eq!(gate(["sh", "-c", "/manager --feature-gates=RuntimeSDK=$ON"]), Unreadable);
    }

    #[test]
    fn preflight_checks_add_up() {
        let only = |names: &[&str]| Is(names.iter().map(ToString::to_string).collect());
        for (args, expected) in [
            ("--leader-elect", Unset),
            ("--machineset-preflight-checks=", only(&[])),
            ("--machineset-preflight-checks A,\"B\" --machineset-preflight-checks=C", only(&["A", "B", "C"])),
            ("--machineset-preflight-checks=$(HIDDEN) --machineset-preflight-checks=C", Unreadable),
        ] {
            assert_eq!(flags(args).preflight_checks, expected, "{args}");
        }
    }
}
