//! The webhooks of RKE2, K3s, Talos and k0s. The defaults that only a comparison needs are with that, in `load/owners`.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::defaults::Mutation;
use super::rules::{invalid_version, skips_minor};
use super::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::field_error::FieldError;
use crate::load::installation::{ProviderRelease, v};
use crate::load::model::KubernetesVersion;
use crate::load::owners::OwnerRules;
use crate::report::Code;
use crate::report::codes::admission::*;

const RKE2_NEEDS_A_REPLICA: ProviderRelease = v(0, 18, 0);

/// An object that is stored in another API version has that version's fields, which a conversion would have moved.
pub(super) fn mutate(mutation: &mut Mutation) {
    let plane = OwnerRules::of(Kind::of_object(mutation.object)).plane();
    if mutation.old.is_some_and(|old| old["apiVersion"] != mutation.object["apiVersion"]) {
        for moved in plane.into_iter().flat_map(|plane| plane.moved) {
            let (stale, _) = moved.places_in(mutation.object);
            mutation.object.take_at(stale);
        }
    }
}

/// The former reference is copied only once, and the stored copy then hides its edits.
pub(super) fn mutate_rke2(mutation: &mut Mutation) {
    mutate(mutation);
    let object = &mut *mutation.object;
    if object.str_at("apiVersion").ends_with("/v1beta1")
        && object.has("spec.infrastructureRef.name")
        && object.str_at("spec.machineTemplate.infrastructureRef.name").is_empty()
    {
        object.set_at("spec.machineTemplate.infrastructureRef", object.at("spec.infrastructureRef").clone());
    }
}

/// Its default gives a template without content the `spec.template.spec` that a class's patches need.
pub(super) fn mutate_rke2_config_template(mutation: &mut Mutation) {
    if !mutation.object.has("spec.template.spec") {
        mutation.fill("spec.template.spec.agentConfig.format", "cloud-config");
    }
}

pub(super) fn leave_alone(_: &mut Mutation) {}

pub(super) fn admit(_: &mut Validation) -> Checked {
    Ok(())
}

pub(super) fn validate_rke2(validation: &mut Validation) -> Checked {
    check_rke2_spec(validation, "spec");
    let object = validation.object;
    let releases = validation.context.installation.releases_for(Kind::of_object(object), object.str_at("apiVersion"));
    if validation.at("spec")?.integer("replicas")?.is_some_and(|replicas| replicas < 1)
        && releases.is_some_and(|it| it.have(RKE2_NEEDS_A_REPLICA) != Some(false))
    {
        refuse(validation, &INVALID_REPLICAS, "spec.replicas", "a control plane needs at least one replica");
    }
    let lacks_address =
        object.str_at("spec.registrationMethod") == "address" && object.str_at("spec.registrationAddress").is_empty();
    if validation.old.is_none() && lacks_address {
        refuse(validation, &MISSING_FIELD, "spec.registrationAddress", "the registration method address needs this");
    }
    Ok(())
}

pub(super) fn validate_rke2_template(validation: &mut Validation) -> Checked {
    check_rke2_spec(validation, "spec.template.spec");
    Ok(())
}

fn check_rke2_spec(validation: &mut Validation, at: &str) {
    let spec = validation.object.at(at);
    let method = validation.old.map_or("", |old| old.at(at).str_at("registrationMethod"));
    if !method.is_empty() && method != spec.str_at("registrationMethod") {
        let message = format!("this cannot change once it is set, and it is {method:?}");
        refuse(validation, &IMMUTABLE_FIELD, &format!("{at}.registrationMethod"), &message);
    }
    if *spec.at("serverConfig.cniMultusEnable") == true && spec.str_at("serverConfig.cni").is_empty() {
        refuse(validation, &MISSING_FIELD, &format!("{at}.serverConfig.cni"), "cniMultusEnable needs a CNI beside it");
    }
    for (name, registry) in spec.at("privateRegistriesConfig.configs").as_object().into_iter().flatten() {
        if is_zero(&registry["authSecret"]) && is_zero(&registry["tls"]) {
            let path = FieldPath::of(at).fields("privateRegistriesConfig.configs").key(name);
            validation.push(FieldError::new(&MISSING_FIELD, path, "a registry needs authSecret, tls or both"));
        }
    }
    if spec.str_at("agentConfig.format") == "ignition" {
        let files = spec.items_at("files").iter().enumerate();
        for (index, _) in files.filter(|(_, file)| file.str_at("encoding").starts_with("gzip")) {
            let path = FieldPath::of(at).field("files").index(index).field("encoding");
            validation.push(FieldError::new(&UNSUPPORTED_WITH_IGNITION, path, "Ignition takes no gzip encoding"));
        }
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_zero),
        _ => value.is_null() || *value == "" || *value == false,
    }
}

pub(super) fn validate_talos(validation: &mut Validation) -> Checked {
    if !["", "RollingUpdate", "OnDelete"].contains(&validation.object.str_at("spec.rolloutStrategy.type")) {
        let message = "the strategy is RollingUpdate or OnDelete";
        refuse(validation, &INVALID_ROLLOUT_STRATEGY, "spec.rolloutStrategy.type", message);
    }
    Ok(())
}

pub(super) fn validate_k0s(validation: &mut Validation) -> Checked {
    let (spec, path) = (&validation.object["spec"], FieldPath::of("spec.version"));
    let old = validation.old.and_then(|old| KubernetesVersion::parse_tolerant(old.str_at("spec.version")));
    match (KubernetesVersion::parse_tolerant(spec.str_at("version")), old) {
        (None, _) if spec.has("version") => validation.push(invalid_version(path, spec.str_at("version"))),
        (Some(new), Some(old)) if new.minor().saturating_sub(old.minor()) > 1 => {
            validation.push(skips_minor(path, &old, &new));
        }
        (Some(new), _) if new.numbers() == (1, 31, 1) => {
            refuse(validation, &BLOCKED_VERSION, "spec.version", "the provider refuses k0s 1.31.1; use a later patch");
        }
        _ => {}
    }
    let config = &spec["k0sConfigSpec"];
    if spec["updateStrategy"] == "Recreate" && config.items_at("args").iter().any(|arg| arg == "--single") {
        let message = "a controller that runs with --single cannot be recreated";
        refuse(validation, &INVALID_ROLLOUT_STRATEGY, "spec.updateStrategy", message);
    }
    if config.str_at("provisioner.platform") == "windows" || config.str_at("provisioner.type").starts_with("powershell")
    {
        refuse(validation, &CONFLICTING_FIELDS, "spec.k0sConfigSpec.provisioner", "controllers do not run on Windows");
    }
    Ok(())
}

fn refuse(validation: &mut Validation, code: &'static Code, field: &str, message: &str) {
    validation.push(FieldError::new(code, FieldPath::of(field), message));
}
