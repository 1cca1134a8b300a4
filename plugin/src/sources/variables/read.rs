//! Variables from a file, a ConfigMap or a Secret. No error quotes a line, which may hold a password.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use capi_check::{Manifests, Object, sops};
use data_encoding::BASE64;
use regex::regex;
use serde_json::Value;

use super::{Values, Variable};
use crate::files;

pub(super) fn file(place: &Path, name: &str) -> Result<Values> {
    let bytes = files::read_file(place).with_context(|| format!("cannot read {name}"))?;
    let text = String::from_utf8(bytes.clone()).ok().with_context(|| format!("{name} is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');
    let manifests = Manifests::read(name, bytes);
    if manifests.objects().is_empty() {
        let first = text.lines().find(|line| !is_blank(line)).unwrap_or_default();
        return if assignment(first).is_some() { assignments(text, name) } else { map(text, name) };
    }
    let mut values = Values::new();
    for object in manifests.objects().iter().filter(|object| ["ConfigMap", "Secret"].contains(&object.kind())) {
        values.extend(self::object(object, name).with_context(|| format!("{name} has data that is not base64"))?);
    }
    ensure!(!values.is_empty(), "{name} holds no ConfigMap or Secret with data");
    Ok(values)
}

/// The data of a ConfigMap or Secret, unless it cannot be decoded.
pub(in crate::sources) fn object(object: &Object, file: &str) -> Option<Values> {
    let (content, is_secret) = (object.parse(), object.kind() == "Secret");
    let mut values = Values::new();
    for field in ["data", "stringData"] {
        for (key, value) in content[field].as_object().into_iter().flatten() {
            let mut text = value.as_str().map_or_else(|| value.to_string(), String::from);
            if is_secret && field == "data" && !sops::is_one_value(&text) {
                text = String::from_utf8_lossy(&BASE64.decode(text.trim().as_bytes()).ok()?).into_owned();
            }
            // As in Flux.
            let variable = Variable::new(key, text.replace('\n', "")).written(file, object.line_of(&[field, key]));
            values.insert(
                key.clone(),
                Variable { is_secret: variable.is_secret || (is_secret && !sops::is_one_value(&text)), ..variable },
            );
        }
    }
    Some(values)
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let (_, [name, value]) = regex!(r"^\s*(?:export\s+)?([[:word:]]+)=(.*?)\s*$").captures(line)?.extract();
    Some((name, value))
}

fn assignments(text: &str, file: &str) -> Result<Values> {
    let mut values = Values::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !is_blank(line)) {
        // What a shell would expand or unescape is refused, since the value would be another.
        let literal = regex!(r#"^(?:"([^"$`\\]*)"|'([^']*)'|([^"'$`\\][^$`\\]*?|))(?:\s+#.*)?$"#);
        let Some((name, found)) = assignment(line).and_then(|(name, value)| Some((name, literal.captures(value)?)))
        else {
            bail!("{file}:{number}: expected NAME=VALUE on one line, with any $, ` or \\ inside single quotes");
        };
        let (_, [value]) = found.extract();
        values.insert(name.into(), Variable::new(name, value.into()).written(file, Some(number)));
    }
    Ok(values)
}

/// As in clusterctl's own file, whose lists and maps are no variables.
fn map(text: &str, file: &str) -> Result<Values> {
    let fields: Option<BTreeMap<String, Value>> = serde_saphyr::from_str(text).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        anyhow::anyhow!("{file}:{line}: expected NAME=VALUE lines, a YAML map, a ConfigMap or a Secret")
    })?;
    let mut values = Values::new();
    for (name, value) in fields.unwrap_or_default() {
        let written =
            text.lines().zip(1..).find_map(|(line, at)| Some((line.strip_prefix(&name)?.strip_prefix(':')?, at)));
        let value = match value {
            Value::String(text) => text,
            // 1.30 is not 1.3.
            Value::Number(_) | Value::Bool(_) => {
                written.and_then(|(rest, _)| rest.split_whitespace().next()).map_or(value.to_string(), String::from)
            }
            Value::Null => String::new(),
            Value::Array(_) | Value::Object(_) => continue,
        };
        let variable = Variable::new(&name, value).written(file, written.map(|(_, number)| number));
        values.insert(name, variable);
    }
    Ok(values)
}
