//! The variables that a class's extensions define, where its status does not say or is about to be written anew.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::admit::variables::Definitions;
use crate::base::json::Json;
use crate::base::kinds::DEPLOYMENT;
use crate::load::ask::{Answers, Failure, Hook};
use crate::load::extensions::{Fault, Handler, config_in};
use crate::load::manifest::Object;
use crate::load::model::{Class, Patch};
use crate::load::state::State;

/// By the name of the patch.
pub(crate) type Discovered = BTreeMap<String, Result<Vec<Value>, Fault>>;

/// `recorded` are the definitions that the class shows by itself.
pub(super) fn discover(
    answers: &Answers,
    state: &State,
    object: &Object,
    class: &Class,
    recorded: &Definitions,
) -> Discovered {
    let ask = |patch: &Patch| {
        let handler = Handler::named(state, patch.handler(Hook::DiscoverVariables)?, Hook::DiscoverVariables);
        let extension = handler.extension();
        let is_another_build = || answers.is_about_all || state.of_kind(DEPLOYMENT).iter().any(|it| it.is_derived());
        let is_stale = !recorded.is_complete()
            || object.is_derived()
            || config_in(state, extension).is_some_and(|config| config.is_derived())
            || (answers.is_at_url(extension) && is_another_build());
        if !answers.consults(extension) || !is_stale {
            return None;
        }
        let mut request = json!({"settings": patch.external.as_ref().map(|external| &external.settings)});
        let variables =
            handler.ask(answers, &object.reference(), &mut request).and_then(|it| variables_in(&handler, it));
        Some((patch.name.clone(), variables))
    };
    class.patches.iter().filter_map(ask).collect()
}

fn variables_in(handler: &Handler, answer: &Value) -> Result<Vec<Value>, Fault> {
    let variables = answer.items_at("variables");
    let is_list = answer["variables"].is_null() || answer["variables"].is_array();
    if is_list && variables.iter().all(|variable| variable["name"].is_string()) {
        return Ok(variables.to_vec());
    }
    Err(handler.silent(Failure::BadReply, "its variables are no list of definitions"))
}
