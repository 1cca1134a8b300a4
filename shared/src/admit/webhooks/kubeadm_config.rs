//! KubeadmConfig and KubeadmConfigTemplate, and the same spec inside a control plane.

use serde_json::Value;

use super::defaults::{Mutation, fill};
use super::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::Cursor;
use crate::report::codes::admission::{
    CONFLICTING_FIELDS, INVALID_DISK_LAYOUT, MISSING_FIELD, UNSUPPORTED_WITH_IGNITION,
};

const DISCOVERY_KUBECONFIG: &str = "joinConfiguration.discovery.file.kubeConfig";
pub(super) const INIT_AND_JOIN: [&str; 2] = ["initConfiguration", "joinConfiguration"];

pub(super) fn mutate(mutation: &mut Mutation) {
    mutate_spec(mutation, "spec");
}

pub(super) fn mutate_template(mutation: &mut Mutation) {
    mutate_spec(mutation, "spec.template.spec");
}

/// Defaults the spec at `dotted`, in the releases whose webhooks do.
pub(super) fn mutate_spec(mutation: &mut Mutation, dotted: &str) {
    if !mutation.is_v1beta2() {
        fill_defaults(mutation.object, dotted);
    }
}

/// The defaults of the v1beta1 webhooks, for the spec at `dotted`.
pub(super) fn fill_defaults(object: &mut Value, dotted: &str) {
    fill(object, &format!("{dotted}.format"), "cloud-config");
    let Some(spec) = object.at_mut(dotted) else { return };
    for section in INIT_AND_JOIN {
        if let Some(section) = spec.get_mut(section) {
            fill(section, "nodeRegistration.imagePullPolicy", "IfNotPresent");
        }
    }
    if let Some(exec) = spec.at_mut(DISCOVERY_KUBECONFIG).and_then(|kubeconfig| kubeconfig.at_mut("user.exec")) {
        fill(exec, "apiVersion", "client.authentication.k8s.io/v1");
    }
}

pub(super) fn validate(validation: &mut Validation) -> Checked {
    check_spec(validation, Provider::KubeadmBootstrap, &validation.at("spec")?)
}

pub(super) fn validate_template(validation: &mut Validation) -> Checked {
    let template = validation.at("spec.template")?;
    validation.check_metadata(&template)?;
    check_spec(validation, Provider::KubeadmBootstrap, &template.object("spec")?)
}

/// `provider` is the one whose webhook this is.
pub(super) fn check_spec(validation: &mut Validation, provider: Provider, spec: &Cursor) -> Checked {
    let files = spec.items("files")?;
    let mut paths = Vec::new();
    for file in &files {
        check_one_source(validation, file, !file.text("content")?.is_empty(), ["content", "contentFrom"])?;
        paths.push((file.text("path")?, file.path.field("path")));
    }
    validation.check_unique("file", paths);
    for user in spec.items("users")? {
        check_one_source(validation, &user, user.has("passwd"), ["passwd", "passwdFrom"])?;
    }
    check_format(validation, provider, spec)?;
    check_disk_layouts(validation, spec)?;
    check_discovery_user(validation, spec)
}

/// A file's content or a user's password is either written out or read from a Secret.
fn check_one_source(
    validation: &mut Validation,
    entry: &Cursor,
    is_inline: bool,
    [inline, from]: [&str; 2],
) -> Checked {
    let source = entry.object(from)?;
    if source.value.is_null() {
        return Ok(());
    }
    if is_inline {
        let issue = entry.issue(&CONFLICTING_FIELDS, from, format!("{inline} and {from} are both set"));
        validation.push(issue.help("remove one of the two"));
    }
    validation.require_text(&source, "secret.name")?;
    validation.require_text(&source, "secret.key")
}

fn check_format(validation: &mut Validation, provider: Provider, spec: &Cursor) -> Checked {
    let is_ignition = spec.text("format")? == "ignition";
    if !is_ignition && !spec.has("ignition") {
        return Ok(());
    }
    let path = spec.path.field(if is_ignition { "format" } else { "ignition" });
    if !validation.require_gate(provider, "KubeadmBootstrapFormatIgnition", path.clone()) {
        return Ok(());
    }
    if is_ignition {
        return check_fits_ignition(validation, spec);
    }
    let issue = FieldError::new(&CONFLICTING_FIELDS, path, "ignition is set, but the format is not ignition");
    validation.push(issue.help("set format: ignition, or remove this"));
    Ok(())
}

fn check_fits_ignition(validation: &mut Validation, spec: &Cursor) -> Checked {
    let mut unsupported = Vec::new();
    let mut refuse_if = |condition: bool, holder: &Cursor, field: &str, help: &'static str| {
        if condition {
            let issue = holder.issue(&UNSUPPORTED_WITH_IGNITION, field, "Ignition does not support this");
            unsupported.push(issue.help(help));
        }
    };
    refuse_if(spec.has("bootCommands"), spec, "bootCommands", "move the commands to preKubeadmCommands");
    refuse_if(spec.flag("useExperimentalRetryJoin")?, spec, "useExperimentalRetryJoin", "remove it");
    for user in spec.items("users")? {
        refuse_if(user.flag("inactive")?, &user, "inactive", "remove it, or the user");
    }
    for file in spec.items("files")? {
        let is_compressed = ["gzip", "gzip+base64"].contains(&file.text("encoding")?);
        refuse_if(is_compressed, &file, "encoding", "give the content plain or as base64");
    }
    for partition in spec.items("diskSetup.partitions")? {
        let table = &partition.value["tableType"];
        refuse_if(!table.is_null() && table != "gpt", &partition, "tableType", "use gpt");
    }
    for filesystem in spec.items("diskSetup.filesystems")? {
        for field in ["replaceFS", "partition"] {
            refuse_if(filesystem.has(field), &filesystem, field, "remove it");
        }
    }
    validation.issues.append(&mut unsupported);
    Ok(())
}

fn check_disk_layouts(validation: &mut Validation, spec: &Cursor) -> Checked {
    for partition in spec.items("diskSetup.partitions")? {
        let mut total = 0;
        for part in partition.items("diskLayout")? {
            total += part.integer("percentage")?.unwrap_or_default();
        }
        if total > 100 {
            let issue = partition.issue(&INVALID_DISK_LAYOUT, "diskLayout", format!("the parts add up to {total}%"));
            validation.push(issue.help("keep the total at or below 100"));
        }
    }
    Ok(())
}

fn check_discovery_user(validation: &mut Validation, spec: &Cursor) -> Checked {
    let kubeconfig = spec.object(DISCOVERY_KUBECONFIG)?;
    let logins = ["user.authProvider", "user.exec"].map(|field| kubeconfig.has(field));
    match logins {
        [true, true] => {
            let issue = kubeconfig.issue(&CONFLICTING_FIELDS, "user", "authProvider and exec are both set");
            validation.push(issue.help("remove one of the two"));
        }
        // In v1beta2 it is the schema that asks for one.
        [false, false] if !kubeconfig.value.is_null() => {
            let issue = kubeconfig.issue(&MISSING_FIELD, "user", "the user has no way to log in");
            validation.push(issue.help("add authProvider or exec"));
        }
        _ => {}
    }
    Ok(())
}
