//! The extensions that a class's patches name, as one side of the change has them.

use serde_json::{Value, json};

use crate::load::ask::Hook;
use crate::load::before_after::BeforeAfter;
use crate::load::extensions::{Handler, is_rebuilt};
use crate::load::model::{Class, Patch};
use crate::load::state::State;

pub(super) struct ClassExtensions {
    pub handlers: Vec<Handler>,
    /// The ExtensionConfigs behind which the change puts another build. None on the side before it.
    pub rebuilt: Vec<String>,
    /// What else an answer depends on, by ExtensionConfig. Of one that is not asked, the ledger accounts for that.
    pub circumstances: Value,
}

impl ClassExtensions {
    pub fn new(states: BeforeAfter, state: &State, class: &Class) -> Self {
        let hooks = [Hook::DiscoverVariables, Hook::GeneratePatches, Hook::ValidateTopology];
        let named = class.patches.iter().flat_map(|patch| hooks.map(|hook| Some((patch.handler(hook)?, hook))));
        let handlers: Vec<_> = named.flatten().map(|(name, hook)| Handler::named(state, name, hook)).collect();
        let answers = &states.installation.answers;
        let (mut rebuilt, mut circumstances) = (Vec::new(), json!({}));
        for handler in handlers.iter().filter(|handler| answers.consults(handler.extension())) {
            let name = handler.extension();
            let is_rebuilt = std::ptr::eq(state, states.after) && is_rebuilt(states, name);
            rebuilt.extend(is_rebuilt.then(|| name.to_owned()));
            circumstances[name] = json!({"settings": handler.settings, "isNewBuild": is_rebuilt});
        }
        Self { handlers, rebuilt, circumstances }
    }

    pub fn handler(&self, patch: &Patch, hook: Hook) -> Option<&Handler> {
        let name = patch.handler(hook)?;
        self.handlers.iter().find(|handler| handler.name == name && handler.hook == hook)
    }
}
