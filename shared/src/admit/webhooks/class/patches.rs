//! A class's patches, as far as they can be judged without a Cluster.

use std::collections::BTreeSet;

use capi_check_go::template::{Dialect, ErrorKind, Template};
use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest_in_order;

use super::{builtins, selectors};
use crate::admit::variables::INLINE;
use crate::admit::webhooks::validation::Validation;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::load::model::{Class, Op, Operation, Patch};
use crate::report::codes::admission::{
    INVALID_PATCH, INVALID_PATCH_OPERATION, INVALID_PATCH_PATH, INVALID_PATCH_TEMPLATE, UNKNOWN_PATCH_VARIABLE,
};
use crate::report::codes::variables::NOT_CHECKED;

pub(super) fn check(validation: &mut Validation, class: &Class) {
    validation.check_unique("patch", class.patches.iter().map(|it| (it.name.as_str(), it.path.field("name"))));
    let builtins = builtins::admitted_by(validation.release);
    let [variables, builtins] = [&class.variable_names, &builtins].map(|it| it.iter().map(String::as_str).collect());
    for patch in &class.patches {
        check_outline(validation, patch);
        patch.enabled_if.iter().for_each(|text| check_template(validation, text, patch.path.field("enabledIf")));
        for definition in &patch.definitions {
            validation.issues.extend(selectors::faults(
                &definition.selector,
                &definition.path.field("selector"),
                class,
            ));
            for operation in &definition.json_patches {
                check_pointer(validation, operation);
                if operation.op != Op::Remove {
                    check_value(validation, operation);
                    validation.issues.extend(unknown_variable(operation, &variables, &builtins));
                }
            }
        }
    }
}

fn check_outline(validation: &mut Validation, patch: &Patch) {
    let mut refuse = |field: &str, message: &str, help: &str| {
        validation.push(FieldError::new(&INVALID_PATCH, patch.path.fields(field), message).help(help));
    };
    match patch.name.as_str() {
        "" => refuse("name", "the patch has no name", "give it one"),
        INLINE => refuse("name", "this name stands for the class's own variables", "choose another"),
        _ => {}
    }
    match (&patch.external, patch.definitions.is_empty()) {
        (None, true) => refuse("", "the patch does nothing", "add definitions or external"),
        (Some(_), false) => refuse("external", "definitions and external are both set", "make them two patches"),
        (Some(external), true) if external.generate.is_none() && external.validate.is_none() => {
            refuse("external", "no extension generates or validates", "name one, even if you only discover variables");
        }
        _ => {}
    }
    if patch.external.is_some() {
        validation.require_gate(Provider::Core, "RuntimeSDK", patch.path.field("external"));
    }
}

fn check_template(validation: &mut Validation, text: &str, path: FieldPath) {
    let Err(error) = Template::parse(text, Dialect::Patch) else { return };
    validation.push(if error.kind == ErrorKind::Syntax {
        FieldError::new(&INVALID_PATCH_TEMPLATE, path, format!("the template does not parse: {error}"))
            .help("it has Go's syntax and functions, and Sprig's repeatable ones")
    } else {
        FieldError::new(&NOT_CHECKED, path, format!("the template was not checked: {error}"))
    });
}

fn check_pointer(validation: &mut Validation, operation: &Operation) {
    let prefix = if validation.has(Behaviour::PatchPathMayBeSpec) { "/spec" } else { "/spec/" };
    let mut refuse = |message: String, help: &str| {
        validation.push(FieldError::new(&INVALID_PATCH_PATH, operation.path.field("path"), message).help(help));
    };
    if !operation.pointer.starts_with(prefix) {
        refuse(format!("the path must start with {prefix}"), "patches work on templates: /spec/template/spec/...");
    }
    let mut indexes = operation.pointer.split('/').filter_map(|segment| segment.parse::<i64>().ok());
    if let Some(index) = indexes.find(|index| operation.op != Op::Add || *index != 0) {
        let help = match operation.op {
            Op::Add => "prepend with 0, or append with -",
            Op::Replace | Op::Remove => "replace the whole list",
        };
        refuse(format!("this operation cannot reach item {index} of a list"), help);
    }
}

fn check_value(validation: &mut Validation, operation: &Operation) {
    let fault = match (&operation.value, operation.has_value_from) {
        (None, false) => Some(("", "the operation has no value")),
        (Some(_), true) => Some(("valueFrom", "value and valueFrom are both set")),
        (None, true) => match (&operation.variable, &operation.template) {
            (None, None) => Some(("valueFrom", "valueFrom is empty")),
            (Some(_), Some(_)) => Some(("valueFrom", "variable and template are both set")),
            _ => None,
        },
        (Some(_), false) => None,
    };
    if let Some((field, message)) = fault {
        let issue = FieldError::new(&INVALID_PATCH_OPERATION, operation.path.fields(field), message);
        validation.push(issue.help("set exactly one of value, valueFrom.variable and valueFrom.template"));
    }
    operation
        .template
        .iter()
        .for_each(|text| check_template(validation, text, operation.path.fields("valueFrom.template")));
}

fn unknown_variable(
    operation: &Operation,
    variables: &BTreeSet<&str>,
    builtins: &BTreeSet<&str>,
) -> Option<FieldError> {
    let variable = operation.variable.as_deref()?;
    let (name, known, message, help) = if variable.starts_with("builtin.") {
        (variable, builtins, "is not a builtin that a patch may name", "a valueFrom.template can read every builtin")
    } else {
        let name = variable.split(['.', '[']).find(|segment| !segment.is_empty()).unwrap_or_default();
        (name, variables, "is not a variable of this class", "define it in spec.variables")
    };
    (!known.contains(name)).then(|| {
        FieldError::new(
            &UNKNOWN_PATCH_VARIABLE,
            operation.path.fields("valueFrom.variable"),
            format!("{name:?} {message}"),
        )
        .help(help)
        .did_you_mean(closest_in_order(name, |part| known.range::<str, _>(part).copied()))
    })
}
