//! A class's patches, run one after the other over the whole Cluster.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::request::{self, Item};
use crate::admit::variables::INLINE;
use crate::base::json::Json;
use crate::base::release::Behaviour;
use crate::load::ask::{Failure as Silence, Hook};
use crate::load::before_after::BeforeAfter;
use crate::load::diff;
use crate::load::extensions::patch::Patcher;
use crate::load::extensions::{Fault, Handler};
use crate::load::field_error::FieldError;
use crate::load::model::Patch;
use crate::report::codes::extensions::EXTENSION_FAILS;
use crate::topology::current_state::CurrentState;
use crate::topology::failure::Failure;
use crate::topology::generate::Generator;
use crate::topology::inputs::TopologyInputs;
use crate::topology::patches::{Patched, Script};
use crate::topology::role::Group;

#[derive(Clone)]
pub(super) enum Outcome {
    /// Every external patch has its answer.
    Answered(Rc<Script>),
    /// The reconcile fails.
    Stopped(Failure),
    Open,
}

pub(super) struct Run<'r> {
    pub states: BeforeAfter<'r>,
    pub inputs: &'r TopologyInputs,
    pub current: Option<&'r CurrentState>,
    pub version_of: &'r dyn Fn(Group) -> String,
    /// Is told why a hook has no answer.
    pub note: &'r dyn Fn(Hook, Fault),
}

impl Run<'_> {
    /// What is sure to stop the controller before an extension is even reached.
    pub fn obstacle(&self, may_add_handlers: bool) -> Option<Failure> {
        let TopologyInputs { blueprint, cluster } = self.inputs;
        let answers = &self.states.installation.answers;
        for patch in &blueprint.class().patches {
            for hook in [Hook::DiscoverVariables, Hook::GeneratePatches, Hook::ValidateTopology] {
                let Some(handler) = blueprint.extensions.handler(patch, hook) else { continue };
                let holder = if hook == Hook::DiscoverVariables { &blueprint.object } else { &cluster.object };
                if let Some(why) = handler.obstacle(self.states.after, answers, holder.namespace(), may_add_handlers) {
                    return Some(self.failure(patch, &why));
                }
            }
        }
        None
    }

    /// Each external patch needs the answers to those before it, and the validators need them all.
    pub fn ask(&self, validates: bool) -> Outcome {
        let blueprint = &self.inputs.blueprint;
        let with = |hook| {
            let patches = blueprint.class().patches.iter();
            patches.filter_map(move |patch| Some((patch, blueprint.extensions.handler(patch, hook)?)))
        };
        for (patch, handler) in with(Hook::DiscoverVariables) {
            match blueprint.entry.discovered.get(&patch.name) {
                Some(Err(fault)) if *fault != Fault::Unasked => return self.ended(patch, handler, fault.clone()),
                // Without its definitions we do not know which variables the patch gets, nor their defaults.
                _ if !blueprint.entry.definitions.is_complete() => return Outcome::Open,
                _ => {}
            }
        }
        let mut script = Script::default();
        for (patch, handler) in with(Hook::GeneratePatches) {
            let answer = match self.items(&script) {
                Ok(Some(items)) => self.generate(patch, handler, items),
                Ok(None) => Err(self.unpredictable(handler)),
                Err(failure) => return unless_unpatched(&script, failure),
            };
            match answer {
                Ok(patched) => script.0.push(patched),
                Err(fault) => return self.ended(patch, handler, fault),
            }
        }
        for (patch, handler) in with(Hook::ValidateTopology).filter(|_| validates) {
            let answer = match self.items(&script) {
                Ok(Some(items)) => self.validate(patch, handler, items),
                Ok(None) => Err(self.unpredictable(handler)),
                Err(failure) => return unless_unpatched(&script, failure),
            };
            if let Err(fault) = answer
                && let stopped @ Outcome::Stopped(_) = self.ended(patch, handler, fault)
            {
                return stopped;
            }
        }
        Outcome::Answered(Rc::new(script))
    }

    /// The templates as the first external patch without an answer gets them. `None` unless all are known exactly.
    fn items(&self, script: &Script) -> Result<Option<Vec<Item>>, Failure> {
        let (states, inputs, mut items) = (self.states, self.inputs, Vec::new());
        for group in inputs.cluster.groups() {
            let (existing, version) = (self.current.and_then(|it| it.get(group)), &(self.version_of)(group));
            let objects = Generator { states, inputs, group, existing, version }.generate_with(Some(script))?;
            let Some(more) = request::items(states, inputs, group, objects) else { return Ok(None) };
            items.extend(more);
        }
        Ok(Some(items))
    }

    fn generate(
        &self,
        patch: &Patch,
        handler: &Handler,
        mut items: Vec<Item>,
    ) -> Result<HashMap<String, Patched>, Fault> {
        let (answers, about) = (&self.states.installation.answers, self.inputs.cluster.object.reference());
        let mut request = request::of_patch(self.inputs, patch, &patch.name, &mut items);
        let uids: HashMap<_, _> = (0..items.len()).map(|index| (request::uid(index), index)).collect();
        uids.iter().for_each(|(uid, index)| request["items"][index]["uid"] = uid.as_str().into());
        let answer = handler.ask(answers, &about, &mut request)?;
        if !answer["items"].is_null() && !answer["items"].is_array() {
            return Err(handler.silent(Silence::BadReply, "its items are no list"));
        }

        let kept: &[_] = match self.inputs.blueprint.release.has(Behaviour::PatchesReachMetadata) {
            true => &["spec", "metadata.labels", "metadata.annotations"],
            false => &["spec"],
        };
        let mut objects = HashMap::new();
        let mut patcher = Patcher::new(handler, answers, &about, &request);
        for entry in answer.items_at("items") {
            let Some(index) = uids.get(entry.str_at("uid")) else {
                let message = format!("extension {} answers for a UID that is not in the request", handler.name);
                return Err(Fault::Refused(message));
            };
            let object = objects.entry(*index).or_insert_with(|| request["items"][index]["object"].clone());
            patcher.apply(entry, object, kept)?;
        }
        let patched = items.into_iter().enumerate().map(|(index, item)| carry(item, objects.remove(&index), kept));
        let patched: HashMap<_, _> = patched.collect();
        let writes = patched.values().flat_map(|it| it.writes.iter());
        answers.witness(&about, &request, writes.filter_map(|it| Some((it.path.clone(), it.to.clone()?))));
        Ok(patched)
    }

    fn validate(&self, patch: &Patch, handler: &Handler, mut items: Vec<Item>) -> Result<(), Fault> {
        // The controller does not work the variables out again, so these are those of the last patch.
        let last = self.inputs.blueprint.class().patches.last().filter(|last| last.external.is_some());
        let mut request = request::of_patch(self.inputs, patch, last.map_or(INLINE, |last| &last.name), &mut items);
        handler.ask(&self.states.installation.answers, &self.inputs.cluster.object.reference(), &mut request).map(drop)
    }

    fn unpredictable(&self, handler: &Handler) -> Fault {
        handler.unaskable(&self.states.installation.answers, "a template that it gets cannot be predicted")
    }

    fn ended(&self, patch: &Patch, handler: &Handler, fault: Fault) -> Outcome {
        if let Fault::Refused(why) = fault {
            return Outcome::Stopped(self.failure(patch, &why));
        }
        (self.note)(handler.hook, fault);
        Outcome::Open
    }

    fn failure(&self, patch: &Patch, why: &str) -> Failure {
        let message = format!("patch {:?} of class {} fails: {why}", patch.name, self.inputs.blueprint.class().name);
        Failure::in_class(FieldError::new(&EXTENSION_FAILS, patch.path.field("external"), message), Vec::new())
    }
}

/// A group that fails whatever extensions say is left to report that itself.
fn unless_unpatched(script: &Script, failure: Failure) -> Outcome {
    if script.0.is_empty() { Outcome::Open } else { Outcome::Stopped(failure) }
}

/// Brings the `kept` fields of the object, if it was patched, back into the template as our patches have it.
fn carry(item: Item, object: Option<Value>, kept: &[&str]) -> (String, Patched) {
    let Some(mut object) = object else {
        return (item.role, Patched { document: item.document, writes: Vec::new().into() });
    };
    let mut document = item.document.clone();
    for field in kept {
        if let Some(value) = object.take_at(field) {
            document.set_at(field, value);
        }
    }
    (item.role, Patched { writes: diff::leaves(diff::between(&item.document, &document)).into(), document })
}
