//! The operator pastes values into YAML templates without escaping them, and joins lists with commas.
//!
//! No message quotes a value, which may be secret.

use capi_check_schema::path::FieldPath;
use serde_json::json;

use crate::load::field_error::FieldError;
use crate::load::manifest::parse_yaml;
use crate::report::codes::ocm_rules::{GARBLED_VALUE, UNESCAPED_VALUE};

const BREAKS: &str = "so the Deployment does not parse, and neither this nor any later change reaches it";

/// What arrives of a value that is pasted between double quotes. `None` when the YAML no longer parses.
pub(super) fn unquoted(text: &str) -> Option<String> {
    if !text.contains(|it: char| it == '"' || it == '\\' || it.is_control()) {
        return Some(text.into());
    }
    parse_yaml(&format!("value: \"{}\"\n", text.replace('\n', "\n  "))).ok()?["value"].as_str().map(String::from)
}

/// The fault of a value that is pasted between double quotes.
pub(super) fn quoted(path: &FieldPath, text: &str) -> Option<FieldError> {
    let help = r#"write \" for a quote and \\ for a backslash, and keep the value on one line"#;
    let Some(arrived) = unquoted(text) else {
        let message = format!("the operator pastes the value unescaped between double quotes, {BREAKS}");
        return Some(FieldError::new(&UNESCAPED_VALUE, path.clone(), message).help(help));
    };
    // Whoever escapes by hand means it.
    let meant: Vec<_> = text.split(r"\\").map(|part| part.replace(r#"\""#, "\"")).collect();
    let message = "the operator pastes the value unescaped between double quotes, so another value arrives";
    (arrived != meant.join("\\")).then(|| FieldError::new(&GARBLED_VALUE, path.clone(), message).help(help))
}

/// The fault of one item of a list that becomes one argument.
pub(super) fn list_item(path: &FieldPath, text: &str) -> Option<FieldError> {
    let message = "the operator joins the list with commas, so this item is split at its own comma";
    quoted(path, text).or_else(|| text.contains(',').then(|| FieldError::new(&GARBLED_VALUE, path.clone(), message)))
}

/// The fault of a value that is pasted with no quotes around it.
pub(super) fn plain(path: &FieldPath, text: &str) -> Option<FieldError> {
    if text.trim().is_empty() {
        return None;
    }
    let issue = match parse_yaml(&format!("value: {text}\n")) {
        Ok(parsed) if parsed == json!({"value": text.trim()}) => return None,
        Ok(parsed) if parsed["value"].is_string() => {
            let message = "the operator pastes the value into YAML without quotes, so another value arrives";
            FieldError::new(&GARBLED_VALUE, path.clone(), message)
        }
        _ => {
            let message = format!("the operator pastes the value into YAML without quotes, {BREAKS}");
            FieldError::new(&UNESCAPED_VALUE, path.clone(), message)
        }
    };
    Some(issue)
}
