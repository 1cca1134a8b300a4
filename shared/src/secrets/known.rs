//! Gathering the secrets of some objects, so that their copies can be found. Few objects are parsed for it.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use data_encoding::BASE64;
use memchr::memmem;
use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{Classes, Holds};
use super::search::is_distinctive;
use super::token::is_withheld;
use super::undefined::Undefined;
use crate::json::Json;
use crate::kinds;
use crate::manifest::{Manifests, Object};
use crate::request::Inputs;

/// A user's password in the YAML that a patch's template writes.
static PASSWD_IN_TEMPLATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u:\b)passwd"?: *["']?([^[:space:]"'{},]+)"#).expect("it is valid"));

/// The secrets that some objects hold in the clear.
#[derive(Default)]
pub(crate) struct Known {
    pub(super) classes: Classes,
    pub(super) credentials: BTreeSet<String>,
    /// The entries of Secrets.
    pub(super) data: BTreeSet<String>,
    /// The objects that were parsed and had a secret, withheld or not.
    pub(super) holders: Vec<Arc<Object>>,
    pub(super) undefined: Vec<Undefined>,
}

#[derive(Default)]
struct Finds {
    secrets: Vec<(String, Holds)>,
    holder: Option<Arc<Object>>,
    undefined: Option<Undefined>,
}

impl Known {
    pub fn of(inputs: &Inputs) -> Self {
        Self::among([&inputs.files, &inputs.state].into_iter().chain(&inputs.base))
    }

    pub fn among<'a>(sets: impl IntoIterator<Item = &'a Manifests>) -> Self {
        let objects: Vec<_> = sets.into_iter().flat_map(Manifests::objects).collect();
        let mut known = Self { classes: Classes::among(objects.iter().copied()), ..Self::default() };
        let finders = ["\"passwd\"", "oken\""].map(memmem::Finder::new);
        let finds: Vec<_> =
            objects.par_iter().filter_map(|object| finds_in(object, &known.classes, &finders)).collect();
        for Finds { secrets, holder, undefined } in finds {
            known.undefined.extend(undefined);
            known.holders.extend(holder);
            for (secret, holds) in secrets.into_iter().filter(|(secret, _)| !secret.is_empty() && !is_withheld(secret))
            {
                (if holds == Holds::Credential { &mut known.credentials } else { &mut known.data }).insert(secret);
            }
        }
        known
    }
}

/// The text of a secret field. An entry that is not text in base64 is taken as it is written.
pub(super) fn text_of(value: &Value, holds: Holds) -> String {
    let written = value.as_str().map_or_else(|| value.to_string(), Into::into);
    (holds == Holds::EncodedData).then(|| decoded(&written)).flatten().unwrap_or(written)
}

pub(super) fn decoded(base64: &str) -> Option<String> {
    String::from_utf8(BASE64.decode(base64.as_bytes()).ok()?).ok()
}

fn finds_in(object: &Arc<Object>, classes: &Classes, [passwd, token]: &[memmem::Finder; 2]) -> Option<Finds> {
    let spec = object.spec_json().unwrap_or_default();
    let mut own_classes = None;
    let needs_parsing = match object.group_kind() {
        kinds::SECRET | kinds::CLUSTER_CLASS => true,
        kinds::CLUSTER => {
            own_classes = classes.unless_harmless(object);
            own_classes.is_some() || token.find(spec.as_bytes()).is_some()
        }
        kinds::CRD | kinds::MACHINE | kinds::MACHINE_SET | kinds::MACHINE_DEPLOYMENT => return None,
        // A fleet is mostly these. They are copies of templates, plus a token that its shape gives away.
        _ if object.controller().is_some_and(|(kind, _)| kind == kinds::MACHINE.name) => return None,
        _ => token.find(spec.as_bytes()).is_some(),
    };
    let mut finds = Finds::default();
    if needs_parsing {
        let mut value = object.parse();
        classes.visit(&mut value, &mut |value, holds| finds.secrets.push((text_of(value, holds), holds)));
        finds.secrets.extend(passwords_in_templates(&value).map(|password| (password.into(), Holds::Credential)));
        finds.undefined = own_classes.and_then(|classes| Undefined::of(object, &mut value, &classes));
        finds.holder = (!finds.secrets.is_empty()).then(|| object.clone());
    } else {
        // A whole fleet may have users, so their passwords are picked out of the text.
        let values =
            passwd.find_iter(spec.as_bytes()).filter_map(|at| value_after_key(&spec[at + passwd.needle().len()..]));
        finds.secrets.extend(values.map(|value| (text_of(&value, Holds::Credential), Holds::Credential)));
    }
    Some(finds).filter(|finds| !finds.secrets.is_empty() || finds.undefined.is_some())
}

fn value_after_key(json: &str) -> Option<Value> {
    let json = json.trim_start().strip_prefix(':')?.trim_start();
    let is_scalar = json.starts_with(|c: char| c == '"' || c.is_ascii_digit());
    is_scalar.then(|| Value::deserialize(&mut serde_json::Deserializer::from_str(json)).ok())?
}

fn passwords_in_templates(class: &Value) -> impl Iterator<Item = &str> {
    let definitions = class.items_at("spec.patches").iter().flat_map(|patch| patch.items_at("definitions"));
    let templates = definitions.flat_map(|it| it.items_at("jsonPatches")).map(|it| it.str_at("valueFrom.template"));
    let found =
        templates.filter(|text| text.contains("passwd")).flat_map(|text| PASSWD_IN_TEMPLATE.captures_iter(text));
    found.filter_map(|found| Some(found.get(1)?.as_str())).filter(|password| is_distinctive(password))
}
