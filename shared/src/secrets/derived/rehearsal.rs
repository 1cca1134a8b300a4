//! Running a Cluster's patches with its secrets and with decoys, and comparing.

use std::collections::BTreeSet;

use capi_check_schema::path::ITEM_NAME_FIELDS;
use serde_json::Value;

use super::pattern::{DECOYS, Pattern};
use super::stencil::Stencil;
use crate::admit::variables::entries_of;
use crate::base::json::Json;
use crate::base::needles::Needles;
use crate::secrets::classes::Class;
use crate::secrets::groups::{Data, GENERATED_NAME, as_patches_see, groups};
use crate::secrets::known::{Keeper, Known};
use crate::secrets::script::{Operation, Place, Script, Templates, lines_in};
use crate::sensitive::{Holds, Search, Seek, is_distinctive, rewrite};

/// Where a patch that we cannot read would put what it computes.
const SCRIPTS: &str = "files.content bootCommands preKubeadmCommands postKubeadmCommands preRKE2Commands \
    postRKE2Commands preK3sCommands postK3sCommands preRunCommands postRunCommands preStartCommands postStartCommands \
    additionalUserData strategicPatches configPatches";
/// A Machine may record these under the name that another API version of k0s has.
const RENAMED: [[&str; 2]; 2] = [["preStartCommands", "preK0sCommands"], ["postStartCommands", "postK0sCommands"]];

pub(super) fn stencil(known: &Known, templates: &Templates, keeper: &Keeper) -> Stencil {
    let (mut stencil, mut copies) = (Stencil::default(), BTreeSet::new());
    let mut bystanders = Vec::new();
    for mut cluster in keeper.versions.iter().map(|version| version.parse_intent()) {
        let classes = known.classes.of(&cluster);
        for class in &classes {
            let script = class.script.get_or_init(|| Script::of(&class.object, templates));
            bystanders.extend(rehearse(known, class, script, &cluster, &mut stencil));
        }
        let has_extension = |class: &&Class| class.patches().iter().any(|patch| patch.has("external"));
        if classes.is_empty() || classes.iter().any(has_extension) {
            known.classes.visit(&mut cluster, &mut |value, holds| match value.as_str() {
                Some(_) if !known.hides(value, holds) => {}
                Some(text) if holds == Holds::Unsure => copies.extend([text.to_owned()]),
                _ => stencil
                    .places
                    .extend(SCRIPTS.split_whitespace().map(|place| place.split('.').map(String::from).collect())),
            });
        }
    }
    for names in RENAMED.map(|names| names.map(|name| vec![name.to_owned()])) {
        if names.iter().any(|place| stencil.places.contains(place)) {
            stencil.places.extend(names);
        }
    }
    // What other patches write to the same fields is no secret, whichever version of the class they are in.
    for (operations, data) in bystanders {
        let neighbours: Vec<_> =
            operations.into_iter().filter(|it| stencil.places.iter().any(|to| it.meets(to))).collect();
        neighbours.iter().filter_map(|it| it.output(&data)).for_each(|output| stencil.learn(&output, &output));
    }
    copies.retain(|text| is_distinctive(text) && !capi_check_schema::withheld::is_withheld(text));
    stencil.copies = (!copies.is_empty()).then(|| Search::new(copies.iter().map(String::as_str)));
    stencil.settle()
}

/// Gives each group's operations that read no secret, with what they see.
fn rehearse<'s>(
    known: &Known,
    class: &Class,
    script: &'s Script,
    cluster: &Value,
    stencil: &mut Stencil,
) -> Vec<(Vec<&'s Operation>, Data)> {
    stencil.spelt_out.push(script.lines.clone());
    if script.operations.is_empty() {
        return Vec::new();
    }
    let real = as_patches_see(cluster, &script.definitions);
    let [first, second] = DECOYS.map(|decoy| with_decoy(known, real.clone(), decoy));
    let seen_by_groups = |cluster: Value| Vec::from_iter(groups(&cluster).iter().map(|it| (it.target, it.data())));
    let [real, first, second] = [real, first, second].map(seen_by_groups);
    let passwords = class.passwords();
    let mut variables: Vec<_> = passwords.iter().map(|(variable, _)| variable.as_str()).collect();
    variables.dedup();
    let with_password = Needles::new(variables);
    let names_password = |operation: &Operation| {
        with_password.found_in(&operation.text).into_iter().any(|variable| {
            let own = passwords.range((variable.to_owned(), String::new())..).take_while(|(it, _)| it == variable);
            own.map(|(_, field)| field.as_str()).any(|field| operation.text.contains(field))
        })
    };
    let mut bystanders = Vec::new();
    for (((target, real), (_, first)), (_, second)) in real.iter().zip(first).zip(&second) {
        let differing = real.iter().filter(|(name, value)| first.get(*name) != Some(value));
        let differing = Needles::new(differing.map(|(name, _)| name.as_str()).collect());
        let names_secret = |it: &Operation| differing.occur_in(&it.text) || with_password.occur_in(&it.text);
        let own = script.operations.iter().filter(|it| it.is_for(target));
        let (suspects, others): (Vec<_>, Vec<_>) = own.partition(|it| names_secret(it) || it.may_read_any());

        for operation in &suspects {
            let [real, first, second] = [real, &first, second].map(|data| operation.output(data));
            // One that shows no secret with these variables may have done so with former ones.
            let may_have_before = names_password(operation) || (real.is_none() && names_secret(operation));
            let [real, first, second] = [real, first, second].map(Option::unwrap_or_default);
            if real == first && first == second && may_have_before {
                stencil.places.insert(operation.place.clone());
            }
            for other in [&real, &second] {
                stencil.mark(operation.place.clone(), &first, other, &operation.text);
            }
            stencil.learn(&first, &second);
            lines_in(&real, &mut stencil.derived);
        }
        bystanders.push((others, first));
    }
    bystanders
}

fn with_decoy(known: &Known, mut cluster: Value, decoy: &str) -> Value {
    known.classes.visit(&mut cluster, &mut |value, _| match value {
        Value::Number(_) => *value = decoy.bytes().map(|byte| u64::from(byte).pow(3)).sum::<u64>().into(),
        _ if value == "" => {}
        _ => *value = decoy.into(),
    });
    let replace = |text: &str, seek| Search::default().substitute(text, seek, &|_| decoy.into());
    entries_of(&mut cluster, &mut |entry| rewrite("", entry, Seek::All, &replace));
    cluster
}

impl Stencil {
    /// Notes the places at which two outputs of a template differ.
    fn mark(&mut self, place: Place, a: &Value, b: &Value, template: &str) {
        match (a, b) {
            _ if a == b => {}
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                a.iter().zip(b).for_each(|(a, b)| self.mark(place.clone(), a, b, template));
            }
            (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
                for (key, (a, b)) in a.keys().zip(a.values().zip(b.values())).filter(|(_, (a, b))| a != b) {
                    if ITEM_NAME_FIELDS.contains(&key.as_str()) {
                        self.keyed.insert(place.clone());
                        self.freely_keyed.insert(place.clone());
                    }
                    // A report leaves out the `value` of a pair, and one API version has a map for a list of pairs.
                    let below = place.iter().chain(Some(key).filter(|key| *key != "value"));
                    self.mark(below.cloned().collect(), a, b, template);
                }
            }
            _ => {
                if [a, b].iter().any(|it| it.is_object() || it.is_array()) {
                    self.keyed.insert(place.clone());
                }
                let is_computed = |key: &String| b.get(key).is_none() && !template.contains(key);
                if b.is_object() && a.as_object().is_some_and(|a| a.keys().any(is_computed)) {
                    self.freely_keyed.insert(place.clone());
                }
                self.places.insert(place);
            }
        }
    }

    /// Notes the text that the outputs for both decoys have.
    fn learn(&mut self, first: &Value, second: &Value) {
        let [first, second] = [first, second].map(|output| {
            let mut lines = Vec::new();
            lines_in(output, &mut lines);
            lines
        });
        let [in_first, in_second] = [&first, &second].map(BTreeSet::from_iter);
        let is_shared = |line: &&String| in_first.contains(line) && in_second.contains(line);
        let [own_first, own_second] = [&first, &second].map(|lines| lines.iter().filter(|line| !is_shared(line)));
        self.patterns.extend(own_first.zip(own_second).map(|(first, second)| Pattern::of(first, second)));
        for line in first.iter().filter(is_shared) {
            if line.contains(GENERATED_NAME) {
                self.patterns.insert(Pattern::of(line, line));
            } else {
                self.public.insert(line.clone());
            }
        }
    }
}
